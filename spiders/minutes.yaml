# The PDFs that a list links to: a record for each item, with the month from the list.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/documents/"]
each: .minutes li
fields: {month: b}
follow: {links: a, page: minutes, merge: true}
pages:
  minutes:
    format: pdf
    each: {regex: 'Item \d+: .*'}               # or {split: "\f"} for a row a page
    fields:
      item: {regex: 'Item (\d+)', type: integer}
      decision: ': (.*)'
outputs: [{path: decisions.csv, bom: true}]     # so that Excel reads the accents
