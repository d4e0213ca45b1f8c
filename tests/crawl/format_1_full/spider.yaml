seeds:
  - http://127.0.0.1:8471/shop/list
  - {sitemap: "http://127.0.0.1:8471/sitemap.xml", page: note}
  - url: http://127.0.0.1:8471/search
    form: {q: fern}
    headers: {X-Shop: north, X-Token: "{{ env.SHOP_TOKEN }}"}
    page: note
each: li
fields: {sku: b}
pagination: {param: offset, start: 0, step: 50}
follow: {links: a, page: item, merge: true}
pages:
  item:
    fields: {title: h1}
    key: sku
  note:
    each: p
    fields: {text: b}
    dataset: notes
    key: text
processors:
  - {python: "echo:echo", tag: echoes, pages: [item]}
incremental: true
keep_runs: 1
outputs: [out.json, {adapter: stdout, dataset: records, ordered: false}]
http: {rate: 0, retries: 0, per_host: 8, proxy: "{{ env.SHOP_PROXY }}"}
