# Watching for changes: run it now and then, and `collector diff` says what is new.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/shop/"]
pagination: {next: a.next}
each: .plant
fields:
  name: h2
  price: {css: .price, type: number}
key: name                                       # what makes two runs' records the same one
expect: {max_drop: 0.3}                         # a run that loses more is withheld
outputs: [prices.csv]
