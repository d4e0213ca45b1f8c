# Open data in a workbook. The title is passed over, and numbers, dates and codes such as 007 keep their types.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/documents/stock.xlsx"]
format: xlsx
sheet: Stock
where: "{{ Units > 0 }}"
outputs: [stock.xlsx]
