seeds: [{url: "http://127.0.0.1:8791/search", form: {q: café}, carry: {town: Leeds}}]
each: li
fields: {name: a}
pagination: {param: page, in: form}
follow: {links: a, page: item, merge: true}
pages:
  item:
    fields:
      price: {css: p, type: number}
      seen: {value: "{{ run.began }} {{ page.fetched_at }}"}
