# Every morning: the spider that watches for changes, run by `collector serve`.
extends: watch.yaml
schedule: {cron: "30 7 * * mon-fri", zone: Europe/London}
outputs: ["prices/{{ run.began[:10] }}.csv"]    # a file for each day
