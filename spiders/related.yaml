# Two tables: each plant of the list, and the facts on its page with the plant's name.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/shop/"]
each: .plant
dataset: plants
fields:
  name: h2
follow:
  links: h2 a
  page: facts
  carry: {plant: "{{ name }}"}                  # the row is still written, unlike with merge
pages:
  facts:
    dataset: facts
    fields:
      kind: {label: Kind}
      stock: {label: Stock, type: integer}
http: {rate: 20}
outputs: [related.db]
