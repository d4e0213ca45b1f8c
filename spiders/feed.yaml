# An RSS feed, kept as an archive: items stay after they have left the feed.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/feed.xml"]
format: xml
each: //item                                    # selectors on XML are XPath
fields:
  id: guid
  title: title
  link: {xpath: link, type: url}
  published: {xpath: pubDate, type: datetime}
key: id
incremental: true                               # each run adds to the earlier ones, by key
outputs: [arrivals.json]
