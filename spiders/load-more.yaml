# A search that scripts draw: type a word, then press "Load more" until it goes.
vars: {base: "http://127.0.0.1:8765", q: e}
seeds: ["{{ vars.base }}/finder"]
browser:
  actions: [{fill: "#q", with: "{{ vars.q }}"}, {press: Enter}]
  wait_for: .card
each: .card
fields:
  name: b
  price: {css: .price, type: number}
pagination: {click: "#more"}
outputs: [finder.csv]
