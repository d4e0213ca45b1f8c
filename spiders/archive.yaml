# CSV files in a zip archive, with the year from each file's name.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/documents/sales.zip"]
unzip: "*.csv"
format: csv
fields:
  year: {value: "{{ page.member }}", regex: '\d{4}', type: integer}
  month: {column: month, type: integer}
  sold: {column: sold, type: integer}
outputs: [sales.csv]                            # or sales.parquet, or s3://bucket/sales.parquet
