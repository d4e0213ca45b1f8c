# Pages behind your own login: here, the users in a Django site's admin.
vars: {base: "http://127.0.0.1:8000"}
login:
  url: "{{ vars.base }}/admin/login/?next=/admin/"
  form: {username: "{{ env.SHOP_USER }}", password: "{{ env.SHOP_PASSWORD }}"}
  success: "#user-tools"                        # only there once you are in
seeds: ["{{ vars.base }}/admin/auth/user/"]
pagination: {next: {xpath: "//*[@class='paginator']//*[@class='this-page' or @aria-current]/following::a[contains(@href, '?p=')]"}}
each: "#result_list tbody tr"
fields:
  name: .field-username
outputs: [users.csv]
