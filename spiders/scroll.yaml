# An endless scroll, read from the JSON that the page fetches, which holds more than the page shows.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/gallery"]
browser: {capture: /api/plants}
format: json
each: items
fields: {sku: sku, name: name, stock: stock}
pagination: {scroll: true}
outputs: [gallery.csv]
