# Saving files: the PDF minutes that a list links to, each named after its month.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/documents/"]
each: .minutes li
fields:
  month: b
  file: {css: a, download: "minutes/{{ month }}.pdf"}     # or just minutes/, to keep the site's names
outputs: [minutes.csv]
