seeds: http://127.0.0.1:8471/list.html
each: li
fields: {ref: b}
follow: {links: a, page: item, merge: true}
pages:
  item:
    fields: {title: h1}
http: {rate: 0}
