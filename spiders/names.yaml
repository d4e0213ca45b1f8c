# A list of names in a workbook: each row comes back with what the site says of it.
vars: {base: "http://127.0.0.1:8765"}
seeds:
  - rows_from: names.xlsx                       # beside this file
    sheet: Order
    url: "{{ vars.base }}/shop/{{ row.Plant | lower | replace(' ', '-') }}"
    carry: row
fields:
  price: {css: .price, type: number}
outputs: [order.xlsx]
