openapi: 3.1.0
info:
  title: collector
  description: >-
    The spiders of one folder, and their runs. Every error is JSON with a `msg`. Any route answers 401 without
    the token, 403 to a foreign Host or Origin, and 503 while the state cannot be read.
security: [{bearer: []}, {basic: []}]
paths:
  /api/spiders:
    get:
      operationId: listSpiders
      summary: Every spider, with its last run and its next
      responses:
        "200":
          description: In name order.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Spider"}}}}
        <<: &errors
          "401": &error {$ref: "#/components/responses/Error"}
          "403": *error
          "503": *error
  /api/spiders/{name}:
    parameters: [&name {$ref: "#/components/parameters/name"}]
    get:
      operationId: getSpider
      summary: The spider's YAML
      responses:
        "200":
          description: The file's text.
          headers: &etag {ETag: {description: Send it as If-Match., required: true, schema: {type: string}}}
          content: {application/yaml: {}}
        <<: *errors
        "404": *error
    put:
      operationId: putSpider
      summary: Create or replace a spider
      parameters:
        - &ifMatch {name: If-Match, in: header, description: 412 unless the file still has this ETag., schema: {type: string}}
        - {name: If-None-Match, in: header, description: "With `*`, 412 if the spider exists.", schema: {type: string}}
      requestBody:
        description: The YAML, of up to 1 MiB. Its content type is not looked at.
        required: true
        content:
          text/plain: {schema: {type: string}}
      responses:
        "200": &saved
          description: Saved.
          headers: *etag
          content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}
        "201": *saved
        <<: &bodyErrors
          <<: *errors
          "400": *error
          "404": *error
          "409": *error
          "413": *error
          "422": {$ref: "#/components/responses/Problems"}
        "412": *error
    delete:
      operationId: deleteSpider
      summary: Delete a spider's file. Its runs and outputs stay
      parameters: [*ifMatch]
      responses:
        "204": {description: Deleted.}
        <<: *errors
        "404": *error
        "409": *error
        "412": *error
  /api/spiders/{name}/runs:
    parameters: [*name]
    get:
      operationId: listRuns
      summary: The reports of the runs that are kept
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Report"}}}}
        <<: *errors
        "404": *error
    post:
      operationId: startRun
      summary: Queue a run. 409 while one is going
      description: An unfinished run is resumed, unless the spider or the vars have changed or a flag is set.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: {type: "null"}
              properties:
                vars:
                  description: Values for the spider's vars, of up to 16,000 characters in all.
                  type: [object, "null"]
                  additionalProperties: {type: [string, number, boolean]}
                restart: {description: As `run --restart`., type: [boolean, "null"]}
                reuse: {description: As `run --reuse`., type: [boolean, "null"]}
                full: {description: As `run --full`., type: [boolean, "null"]}
      responses: &accepted
        "202":
          description: Accepted. It is carried out even if the server is restarted.
          content: {application/json: {schema: {type: object, required: [run], properties: {run: {type: integer}}}}}
        <<: *bodyErrors
  /api/spiders/{name}/runs/{number}:
    parameters: &run [*name, {$ref: "#/components/parameters/number"}]
    get:
      operationId: getRun
      summary: A run's report, also while it is going
      responses:
        "200":
          description: As report.json.
          content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
        <<: *errors
        "404": *error
  /api/spiders/{name}/runs/{number}/stop:
    parameters: *run
    post: {operationId: stopRun, summary: Stop a run until it is resumed, responses: *accepted}
  /api/spiders/{name}/runs/{number}/resume:
    parameters: *run
    post: {operationId: resumeRun, summary: Carry on with the latest run, responses: *accepted}
  /api/spiders/{name}/runs/{number}/replay:
    parameters: *run
    post:
      operationId: replayRun
      summary: Fetch the latest run's failed pages again
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: {type: "null"}
              properties:
                kinds: {description: Only failures of these kinds., type: [array, "null"], items: {type: string}}
                empty: {description: Also the pages that had no rows., type: [boolean, "null"]}
      responses: *accepted
  /api/spiders/{name}/runs/{number}/publish:
    parameters: *run
    post: {operationId: publishRun, summary: Accept the latest run although it shrank or was withheld, responses: *accepted}
  /api/spiders/{name}/runs/{number}/records:
    parameters: *run
    get:
      operationId: getRecords
      summary: A page of records, in output order unless they are sorted
      parameters:
        - &dataset {name: dataset, in: query, description: "By default `records`, or else the first.", schema: {type: string}}
        - &offset {name: offset, in: query, allowEmptyValue: true, schema: {type: integer, minimum: 0, maximum: 2147483647, default: 0}}
        - {name: limit, in: query, allowEmptyValue: true, schema: {type: integer, minimum: 0, maximum: 10000, default: 100}}
        - name: q
          in: query
          description: Words that must each occur within some value but `source_url`, in any letter case.
          schema: {type: string, maxLength: 200}
        - name: sort
          in: query
          description: A column, with `-` before it for falling order. Records without a value come last.
          schema: {type: string}
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [total, dataset, datasets, columns, records]
                properties:
                  total: {description: How many records match., type: integer}
                  dataset: {type: [string, "null"]}
                  datasets: {description: The size of each., type: object, additionalProperties: {type: integer}}
                  columns: {type: array, items: {type: string}}
                  records: &records {type: array, items: {type: object}}
        <<: &readErrors
          <<: *errors
          "400": *error
          "404": *error
          "409": *error
  /api/spiders/{name}/runs/{number}/records.csv:
    parameters: *run
    get:
      operationId: exportCsv
      summary: A dataset as CSV
      parameters: [*dataset]
      responses:
        "200": {description: The file., content: {text/csv: {}}}
        <<: *readErrors
  /api/spiders/{name}/runs/{number}/records.json:
    parameters: *run
    get:
      operationId: exportJson
      summary: A dataset as JSON
      parameters: [*dataset]
      responses:
        "200": {description: The file., content: {application/json: {schema: *records}}}
        <<: *readErrors
  /api/spiders/{name}/runs/{number}/records.xlsx:
    parameters: *run
    get:
      operationId: exportWorkbook
      summary: A workbook with a sheet for each dataset, or for the one that is named
      parameters: [*dataset]
      responses:
        "200":
          description: The file.
          content: {application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}}
        <<: *readErrors
  /api/spiders/{name}/runs/{number}/failures:
    parameters: *run
    get:
      operationId: getFailures
      summary: The run's failures
      parameters:
        - {name: kind, in: query, description: Only failures of this kind., schema: {type: string}}
        - *offset
        - {name: limit, in: query, allowEmptyValue: true, description: By default all., schema: {type: integer, minimum: 0, maximum: 10000}}
      responses:
        "200":
          description: As failures.json.
          content:
            application/json:
              schema: {type: array, items: {type: object, required: [url, kind, error, status, attempts]}}
        <<: *readErrors
  /api/spiders/{name}/runs/{number}/diff:
    parameters: *run
    get:
      operationId: getDiff
      summary: What changed since the last earlier run that was not withheld. 409 if there is none
      parameters:
        - name: from
          in: query
          allowEmptyValue: true
          description: Compare with this earlier run instead.
          schema: {type: integer, minimum: 1, maximum: 2147483647}
      responses:
        "200":
          description: As `collector diff --json`.
          headers: {X-Compared-With: {description: The earlier run., schema: {type: integer}}}
          content:
            application/json:
              schema:
                type: object
                required: [added, removed, changed, unknown]
                properties:
                  added: *records
                  removed: *records
                  unknown: *records
                  changed: {type: array, items: {type: object, required: [before, after]}}
        <<: *readErrors
  /api/openapi.json:
    get:
      operationId: getOpenApi
      summary: This document
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {schema: {type: object}}}}
        <<: *errors
  /metrics:
    get:
      operationId: getMetrics
      summary: Each spider's figures, for Prometheus
      responses:
        "200": {description: The text format., content: {text/plain: {}}}
        <<: *errors
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: "Any user name, with the token as the password."}
  parameters:
    name:
      name: name
      in: path
      required: true
      description: The spider's file name, without `.yaml`.
      schema: {type: string, minLength: 1, examples: [shop]}
    number: {name: number, in: path, required: true, schema: {type: integer, minimum: 1, examples: [1]}}
  responses:
    Error:
      description: What is wrong, and what to do.
      content: {application/json: {schema: {type: object, required: [msg], properties: {msg: {type: string}}}}}
    Problems:
      description: The spider or its vars cannot be used. Nothing was changed.
      content:
        application/json:
          schema:
            type: object
            required: [msg, errors]
            properties:
              msg: {type: string}
              errors:
                type: array
                items:
                  type: object
                  required: [line, column, message]
                  properties: {line: {type: integer}, column: {type: integer}, message: {type: string}}
  schemas:
    Spider:
      type: object
      required: [name, description, schedule, zone, next_run, last_run, trend, error]
      properties:
        name: {type: string}
        description: {type: string}
        schedule: {description: The cron line., type: [string, "null"]}
        zone: {description: Its time zone. Null is the server's., type: [string, "null"]}
        next_run: {description: Null too while a stopped run waits., type: [string, "null"], format: date-time}
        last_run: {anyOf: [{$ref: "#/components/schemas/Report"}, {type: "null"}]}
        trend: {description: "The records of each kept run that ended, oldest first.", type: array, items: {type: integer}}
        error: {description: Why its file or its state cannot be read., type: [string, "null"]}
    Report:
      type: object
      required: [ok, spider, run, status, progress, began, ended, duration, speed, stats, fields, warnings, unmet, error]
      properties:
        ok: {type: boolean}
        spider: {type: string}
        run: {type: integer}
        status: {enum: [queued, running, interrupted, limited, completed]}
        progress: {type: number, minimum: 0, maximum: 1}
        began: {type: string, format: date-time}
        ended: {type: [string, "null"], format: date-time}
        duration: {type: number}
        speed: {type: number}
        stats:
          type: object
          required: [requested_pages, successful_pages, failed_pages, pending_pages, records]
          properties:
            skipped: &counts {type: object, additionalProperties: {type: integer}}
            pagination_ended: *counts
          additionalProperties: {type: integer}
        fields: {description: "By dataset and field, the share that is filled.", type: object}
        warnings: {type: array, items: {type: object, required: [message]}}
        unmet: {type: array, items: {type: string}}
        error: {description: Why the run could not go on., type: [string, "null"]}
        baseline: {type: [object, "null"], properties: {run: {type: integer}, records: {type: integer}}}
        shrank: {type: boolean}
        withheld: {type: boolean}
        datasets: *counts
        failure_kinds: *counts
