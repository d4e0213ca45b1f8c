seeds: {url: "http://127.0.0.1:8471/list", session: own}
each: li
key: ref
fields:
  ref: {css: b, type: integer}
  title: i
  file: {css: a, download: files/}
incremental: {watermark: ref}
expect: {filled: {title: 0.9}}
http: {rate: 0}
outputs: [out.json]
