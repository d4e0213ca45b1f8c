# Counts each page's words with word-count.pl, a processor in Perl.
#   collector run word-count.yaml --allow-programs
description: Count the words of every page with a program of one's own
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/"]
processors:
  - use: crawler-html  # finds the pages
  - {command: [perl, word-count.pl], tag: words, config: {words_per_minute: 200}}
outputs:
  - {path: words.csv, dataset: words}
