# A folder of saved pages. Nothing is fetched.
seeds:
  - files: saved/*.html                         # beside this file; saved/**/*.html looks in subfolders too
    carry: {file: "{{ row.name }}"}
fields:
  name: h1
  price: {css: .price, type: number}
outputs: [saved.csv]
