# Pages from a sitemap, with no list to walk. --var since=2026-03-01 goes further back.
vars: {base: "http://127.0.0.1:8765", since: "2026-03-21"}
seeds:
  - sitemap: "{{ vars.base }}/sitemap.xml"
    match: /shop/.                              # only the plants' pages
    where: "{{ row.lastmod >= vars.since }}"
    carry: {updated: "{{ row.lastmod }}"}       # goes into each page's record
fields:
  name: h1
  botanical: {label: Botanical name}
  height_cm: {label: Grows to, type: integer}
outputs: [updated.csv]
