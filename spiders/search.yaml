# A search form, sent as a browser would send it, with its hidden token.
vars: {base: "http://127.0.0.1:8765"}
seeds:
  - url: "{{ vars.base }}/search"
    for: {word: [rose, holly]}                  # one search for each word
    carry: {word: "{{ word }}"}
follow:
  submit: form.search
  form: {q: "{{ word }}"}
  page: results
pages:
  results:
    each: .results li
    fields:
      name: a
      price: {css: .price, type: number}
outputs: [found.csv]
