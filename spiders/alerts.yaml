# Alerts: the spider that watches for changes, with a message when it finds one, breaks or recovers.
extends: watch.yaml
notify:
  - url: "{{ env.HOOK }}"                       # a webhook, or mailto://... with the notify extra
