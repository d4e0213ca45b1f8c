<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>New at The Demo Nursery</title>
    <link>{{ base }}/shop/</link>
    <description>The latest plants to arrive.</description>
    {% for plant in shop.plants[-3:] | reverse %}
    <item>
      <title>{{ plant.name }}</title>
      <link>{{ base }}{{ plant.path }}</link>
      <guid isPermaLink="false">{{ plant.sku }}</guid>
      <pubDate>{{ shop.plants.index(plant) + 1 }} Mar 2026 09:00:00 GMT</pubDate>
      <description>{{ plant.about }}</description>
    </item>
    {% endfor %}
  </channel>
</rss>
