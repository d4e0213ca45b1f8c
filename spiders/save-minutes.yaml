# Saving files: the PDF minutes that a list links to, each named after its meeting.
vars: {base: "https://council.example"}
seeds: ["{{ vars.base }}/meetings"]
each: .meeting
fields:
  committee: h2
  date: {css: time, type: date}
  minutes:                                      # its value is the path, or null
    css: 'a[href$=".pdf"]'
    download: "minutes/{{ committee }}/{{ date }}.pdf"
outputs: [minutes.csv]
