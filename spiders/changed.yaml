# Only what changed: each run fetches the pages that are newer than the newest it holds.
vars: {base: "http://127.0.0.1:8765"}
seeds:
  - sitemap: "{{ vars.base }}/sitemap.xml"
    match: /shop/.
    where: "{{ row.lastmod is maybe_after(run.watermark) }}"
    carry: {updated: "{{ row.lastmod }}"}
fields:
  name: h1
key: name
incremental: {watermark: updated, lookback: 2d} # the latest `updated` so far, less two days
outputs: [plants.csv]
