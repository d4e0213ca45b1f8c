paths:
  /api/spiders/{name}/check:
    parameters: [&name {$ref: "#/components/parameters/name"}]
    post:
      operationId: checkSpider
      summary: The mistakes for which a PUT of this text would be refused. Nothing is saved
      requestBody: &draft
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SpiderDraft"}}}
      responses:
        "200":
          description: The mistakes, if any.
          content:
            application/json:
              schema:
                type: object
                required: [errors, pages]
                properties:
                  errors: {type: array, items: {type: object, required: [line, column, message]}}
                  pages: {description: "The page types, the first seed's first.", type: array, items: {type: string}}
        <<: &errors
          "400": &error {$ref: "#/components/responses/Error"}
          "401": *error
          "403": *error
          "404": *error
          "409": *error
          "413": *error
          "422": {$ref: "#/components/responses/Problems"}
          "503": *error
  /api/spiders/{name}/trial:
    parameters: [*name]
    post:
      operationId: trySpider
      summary: Read one page with this text, as `collector try` does. Nothing is saved
      requestBody: *draft
      responses:
        "200":
          description: What was found, or why the page could not be read.
          content:
            application/json:
              schema:
                type: object
                required: [url, error, total, records, links, next, remarks]
                properties:
                  url: {type: string}
                  error: {type: [string, "null"]}
                  total: {description: The page's records., type: integer}
                  records: {description: The first 50., type: array, items: {type: object}}
                  links: {description: How many would be followed., type: integer}
                  next: {type: [string, "null"]}
                  remarks: {description: "Skips, warnings, and selectors that found nothing.", type: array, items: {type: string}}
        <<: *errors
  /api/spiders/{name}/repair:
    parameters: [*name]
    post:
      operationId: proposeRepair
      summary: What `collector repair` proposes. To accept it, PUT `yaml` with `etag` as If-Match
      responses:
        "200":
          description: The proposal. Nothing is broken if `changes` and `unmended` are empty.
          content:
            application/json:
              schema:
                type: object
                required: [baseline, pages, changes, unmended, diff, yaml, etag]
                properties:
                  baseline: {description: The run whose values were looked for., type: integer}
                  pages: {description: How many were fetched., type: integer}
                  changes: {type: array, items: {type: object, required: [place, selector, given_back, known, unit]}}
                  unmended: {type: array, items: {type: object, required: [place, reason]}}
                  diff: {type: string}
                  yaml: {type: string}
                  etag: {type: string}
        <<: *errors
  /api/spiders/{name}/settings:
    parameters: [*name]
    get:
      operationId: getSettings
      summary: The spider's schedule and notices
      responses:
        "200":
          description: With the file's ETag as `etag`.
          content: {application/json: {schema: {$ref: "#/components/schemas/SpiderSettings"}}}
        <<: *errors
    put:
      operationId: putSettings
      summary: Write the schedule and notices into the YAML, and keep the rest as typed. One left out is removed
      parameters:
        - {name: If-Match, in: header, description: 412 unless the file still has this ETag., schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SpiderSettings"}}}}
      responses:
        "200": {description: Saved., content: {application/json: {schema: {type: object, required: [name]}}}}
        <<: *errors
        "412": *error
  /api/spiders/{name}/copy:
    parameters: [*name]
    get:
      operationId: getCopy
      summary: The YAML without `name`, `outputs`, `schedule` and `notify`, to PUT under another name
      responses:
        "200": {description: The text., content: {application/yaml: {}}}
        <<: *errors
  /api/spiders/{name}/runs/{number}/changes:
    parameters: [*name, {$ref: "#/components/parameters/number"}]
    get:
      operationId: getChanges
      summary: The number of changes since the run's baseline, and the first of each kind. 409 if it has none
      parameters:
        - {name: limit, in: query, allowEmptyValue: true, schema: {type: integer, minimum: 0, maximum: 10000, default: 100}}
      responses:
        "200":
          description: By kind.
          content:
            application/json:
              schema:
                type: object
                required: [baseline, added, removed, changed, unknown]
                properties: {baseline: {type: integer}}
                additionalProperties:
                  type: object
                  required: [total, changes]
                  properties:
                    total: {type: integer}
                    changes: {type: array, items: {type: object, required: [dataset, key, record, fields]}}
        <<: *errors
components:
  schemas:
    SpiderDraft:
      type: object
      required: [yaml]
      additionalProperties: false
      properties:
        yaml: {type: string}
        url: {description: For a trial. By default the first seed's., type: [string, "null"]}
        page: {description: For a trial. The page type., type: [string, "null"]}
    SpiderSettings:
      type: object
      additionalProperties: false
      properties:
        etag: {type: string, readOnly: true}
        schedule:
          type: [object, "null"]
          required: [cron]
          additionalProperties: false
          properties: {cron: {type: string, minLength: 1}, zone: {type: [string, "null"]}}
        notify:
          type: [array, "null"]
          maxItems: 100
          items:
            type: object
            required: [url]
            additionalProperties: false
            properties:
              url: {type: string}
              when: {type: array, minItems: 1, items: {enum: [changed, broken, recovered, always]}}
