paths:
  /api/picker/drafts:
    post:
      operationId: openDraft
      summary: Fetch a page to pick from
      description: >-
        A draft holds the fetched pages, and the client holds the spider's YAML. The server keeps its last 8
        drafts until it stops. Nothing is saved until the YAML is PUT as a spider.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewDraft"}}}
      responses:
        "201": &view
          description: The spider, and what it reads.
          content: {application/json: {schema: {$ref: "#/components/schemas/DraftView"}}}
        <<: &errors
          "400": &error {$ref: "#/components/responses/Error"}
          "401": *error
          "403": *error
          "404": *error
          "409": *error
          "413": *error
          "422": {$ref: "#/components/responses/Problems"}
          "502": *error
          "503": *error
  /api/picker/drafts/{draft}/edits:
    parameters: [&draft {name: draft, in: path, required: true, schema: {type: string, minLength: 1}}]
    post:
      operationId: editDraft
      summary: Apply an edit to a spider's YAML, and read the draft's pages with it
      description: 409 says why an edit cannot be made, and 502 why a page could not be fetched.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/DraftChange"}}}
      responses:
        "200": *view
        <<: *errors
  /api/picker/drafts/{draft}/page:
    parameters: [*draft]
    get:
      operationId: getDraftPage
      summary: A still copy of the first page, or of a row's
      parameters: [{name: link, in: query, description: A row's link that has been opened., schema: {type: string}}]
      responses:
        "200":
          description: HTML without scripts. Each element has its number in `data-collector`.
          content: {text/html: {}}
        <<: *errors
  /api/picker/drafts/{draft}/file:
    parameters: [*draft]
    get:
      operationId: getDraftFile
      summary: A style, font or image of a still copy
      parameters: [{name: url, in: query, required: true, schema: {type: string}}]
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        <<: *errors
components:
  schemas:
    NewDraft:
      type: object
      additionalProperties: false
      properties:
        url: {description: The page. Give this or `spider`., type: string, maxLength: 8000}
        spider: {description: "A saved spider, whose first seed and settings are used.", type: string}
        yaml: {description: The text to carry on with., type: string}
        browser: {description: "Load it in a browser. By default, if the spider or the page needs one.", type: boolean}
    DraftChange:
      type: object
      required: [yaml]
      additionalProperties: false
      properties:
        yaml: {type: string}
        link: {description: "A row's link, to pick from that page.", type: string}
        edit:
          description: Without one, the YAML is only read.
          oneOf:
            - type: object
              required: [action, element]
              additionalProperties: false
              properties:
                action: {const: add_field}
                element: &element {description: Its number in the still copy., type: integer, minimum: 0}
                name: &name {type: string, minLength: 1}
                part: {description: "The words of its text that are wanted, if not all.", type: string, maxLength: 2000}
                type: &type {enum: [text, number, date, date_day_first, date_month_first, link, image, file]}
            - type: object
              required: [action, element, name]
              additionalProperties: false
              properties: {action: {const: fill_field}, element: *element, name: *name}
            - type: object
              required: [action, name, to]
              additionalProperties: false
              properties: {action: {const: rename_field}, name: *name, to: {type: string}}
            - type: object
              required: [action, name, type]
              additionalProperties: false
              properties: {action: {const: retype_field}, name: *name, type: *type}
            - type: object
              required: [action, name, place]
              additionalProperties: false
              properties: {action: {const: move_field}, name: *name, place: {type: integer, minimum: 0, maximum: 100000}}
            - type: object
              required: [action, name]
              additionalProperties: false
              properties: {action: {const: remove_field}, name: *name}
            - type: object
              required: [action, element]
              additionalProperties: false
              properties: {action: {enum: [include_row, exclude_row, pick_next, follow_link]}, element: *element}
            - type: object
              required: [action]
              additionalProperties: false
              properties: {action: {enum: [suggest_fields, find_next, scroll_for_more, remove_next, remove_link]}}
    DraftView:
      type: object
      required: [draft, url, yaml, browser, link, is_list, fields, total, rows, follows, pagination, doubts]
      properties:
        draft: {type: string}
        url: {description: Of the page that is shown., type: string}
        yaml: {type: string}
        browser: {type: boolean}
        link: {description: The row's link that is shown. Elements are that page's., type: [string, "null"]}
        is_list: {description: False if the whole first page is one record., type: boolean}
        fields:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              type: *type
              is_linked: {description: It is read from the rows' pages., type: boolean}
              is_shared: {description: It stands outside the rows and is the same in each., type: boolean}
              elements: &elements {type: array, items: {type: integer}}
        total: {description: The first page's rows. The first 1000 are listed., type: integer}
        rows:
          type: array
          items:
            type: object
            properties:
              record: {type: object}
              elements: *elements
              link: {type: [string, "null"]}
              is_fetched: {description: The record has the fields of its link's page., type: boolean}
        follows: {description: A link of each row is opened., type: boolean}
        link_elements: *elements
        pagination: {enum: [address, click, scroll, null]}
        next_url: {type: [string, "null"]}
        next_elements: *elements
        doubts:
          type: array
          items:
            type: object
            properties:
              kind: {type: string}
              message: {type: string}
              samples: {type: array, items: {type: string}}
              elements: *elements
              rows: {description: Places in `rows`., type: array, items: {type: integer}}
