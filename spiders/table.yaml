# An HTML table, read by its headers. Cells that span rows or columns are filled in.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/delivery"]
each: {table: "#rates"}
fields:
  region: section                               # the last cell that spanned the whole table
  zone: Zone
  parcel: Parcel
  standard: {column: Standard, type: number}
  express: {column: Express, type: number}
outputs: [delivery.csv]
