# Lookups from a spreadsheet: each of its rows comes back with more columns.
vars: {base: "http://127.0.0.1:8765"}
seeds:
  - rows_from: wanted.csv                       # beside this file
    url: "{{ vars.base }}/api/plants/{{ row.sku }}"
    carry: row                                  # keep the spreadsheet's own columns
format: json
allow_status: [404]                             # an unknown code keeps its row, with nothing added
fields:
  name: name
  price: price.amount
  cost: {value: "{{ price * (quantity | int) }}"}
outputs: [quote.csv]
