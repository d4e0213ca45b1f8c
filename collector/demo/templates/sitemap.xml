<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>{{ base }}/</loc></url>
  <url><loc>{{ base }}/delivery</loc></url>
  {% for plant in shop.plants %}
  <url><loc>{{ base }}{{ plant.path }}</loc><lastmod>2026-03-{{ "%02d" % loop.index }}</lastmod></url>
  {% endfor %}
</urlset>
