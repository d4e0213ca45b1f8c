# A JSON API with a cursor: each answer names where the next one starts.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/api/plants"]
format: json
each: items                                     # selectors on JSON are JMESPath
fields:
  sku: sku
  name: name
  price: price.amount
  in_stock: "stock > `0`"
key: sku
pagination: {param: after, cursor: next_cursor} # sends ?after=... until there is no cursor
outputs: [plants.jsonl]
