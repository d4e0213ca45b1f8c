# Lists the misspelled words of a whole site. It needs hunspell and its English dictionaries.
#   collector run spellcheck.yaml --var base=https://example.org
description: Spellcheck the titles, headings and paragraphs of a site
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/"]
processors:
  - use: crawler-html  # finds the pages
  - {use: spellchecker, config: {dictionaries: [en]}, channels: 2}
outputs:
  - {path: misspellings.json, dataset: spellchecker}
