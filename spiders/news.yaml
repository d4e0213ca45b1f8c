# News articles in several layouts, with no selector for any of them.
vars: {base: "http://127.0.0.1:8765"}
seeds: ["{{ vars.base }}/news/"]
follow: {links: .stories a, page: story}
pages:
  story:
    fields:
      title: {metadata: article.title}
      author: {metadata: article.author}
      date: {metadata: article.date, type: date}
      text: {metadata: article.text}
outputs: [news.jsonl]
