# A register that keeps the search in the session: each name gets a session of its own.
vars: {base: "https://register.example"}
seeds:
  url: "{{ vars.base }}/search"
  for: {name: [Ash, Elm, Oak]}                  # or rows_from, with carry: row
  carry: {name: "{{ name }}"}
  session: own
follow: {submit: form, form: {q: "{{ name }}"}, page: results}
pages:
  results:
    each: li
    fields: {entry: ""}
    pagination: {next: a}
outputs: [entries.csv]
