# Finds a site's broken links. Each is listed in failures.json, with the page that holds it in `found_on`.
#   collector run link-checker.yaml --var base=https://example.org
description: Check every link of a site, those to other sites too
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/"]
processors:
  # With `validate`, a link that leaves the site is fetched once, and not followed any further.
  - {use: crawler-html, config: {validate: true}}
outputs: [links.jsonl]
