# List to detail: walk the shop's list, and read the page of each plant.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/shop/"]
pagination: {next: a.next}
follow: {links: .plant h2 a, page: plant}
pages:
  plant:
    key: sku
    fields:
      sku: {label: Code, required: true}        # the value beside that label
      name: h1
      kind: {label: Kind}
      price: {css: .price, type: number}        # "£34.00" becomes 34.0
      stock: {label: Stock, type: integer}      # "12 available" becomes 12
expect: {filled: {price: 1}}                    # exit 1 if a price is missing
http: {rate: 20}                                # requests a second (default: 2)
outputs: [shop.csv, shop.db]
