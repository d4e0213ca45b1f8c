# A very large CSV: keep some of its rows and columns, in little memory.
vars: {base: "https://data.example"}
seeds: ["{{ vars.base }}/payments.csv"]
format: csv
fields:
  supplier: Supplier
  amount: {column: Amount, type: number}
where: "{{ amount >= 10000 }}"
max_results: 50000000                           # the default is a million rows
limits: {max_body: 2GB}                         # the default is 32MB
http: {timeout: 30m}                            # for the whole body
outputs: [payments.db]
