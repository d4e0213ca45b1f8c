paths:
  /processor:
    post: &createPlugin
      operationId: createProcessor
      summary: Add a processor. A known url gives the one that has it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PluginRequest"}}}}
      responses:
        "201":
          description: Stored.
          headers: &location {Location: {description: Its href., required: true, schema: {type: string}}}
          content: &plugin {application/json: {schema: {$ref: "#/components/schemas/Plugin"}}}
        <<: &errors
          "400": &error {$ref: "#/components/responses/Error"}
          "401": *error
          "403": *error
          "404": *error
          "413": *error
          "503": *error
    get: &listPlugins
      operationId: listProcessors
      summary: A page of processors
      parameters: &paging
        - {name: _lim, in: query, schema: {type: integer, minimum: 1, maximum: 256, default: 32}}
        - {name: _next, in: query, description: Items older than this., schema: {type: string, format: date-time}}
        - {name: _prev, in: query, description: Items newer than this., schema: {type: string, format: date-time}}
      responses:
        "200":
          <<: &page
            description: Newest first. An empty page is the end.
            headers: {Link: {description: "`first`, and with any item `next` and `prev`.", required: true, schema: {type: string}}}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Plugin"}}}}
        <<: *errors
  /processor/{id}:
    parameters: [&id {name: id, in: path, required: true, schema: {type: string, format: uuid}}]
    get: &getPlugin
      operationId: getProcessor
      summary: A processor
      responses: {"200": {description: Found., content: *plugin}, <<: *errors}
    delete: &delete
      operationId: deleteProcessor
      summary: Delete it, unless a pending crawl uses it
      responses: {"204": {description: Deleted.}, "409": *error, <<: *errors}
  /streamer:
    post: {<<: *createPlugin, operationId: createStreamer, summary: Add a streamer. A known url gives the one that has it}
    get: {<<: *listPlugins, operationId: listStreamers, summary: A page of streamers}
  /streamer/{id}:
    parameters: [*id]
    get: {<<: *getPlugin, operationId: getStreamer, summary: A streamer}
    delete: {<<: *delete, operationId: deleteStreamer}
  /site:
    post:
      operationId: createSite
      summary: Add a site, or set the limits of a known one
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SiteRequest"}}}}
      responses:
        "201":
          description: Stored.
          headers: *location
          content: &site {application/json: {schema: {$ref: "#/components/schemas/Site"}}}
        <<: *errors
  /site/{site}:
    parameters:
      - &siteId {name: site, in: path, required: true, description: Its url in URL-safe base64., schema: {type: string, minLength: 1}}
    get:
      operationId: getSite
      summary: A site
      responses: {"200": {description: Found., content: *site}, <<: *errors}
  /site/{site}/crawl:
    parameters: [*siteId]
    post:
      operationId: createCrawl
      summary: Queue a crawl of the site
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CrawlRequest"}}}}
      responses:
        "201":
          description: Accepted.
          headers: *location
          content: &crawl {application/json: {schema: {$ref: "#/components/schemas/Crawl"}}}
        <<: *errors
    get: &listCrawls
      operationId: listCrawls
      summary: A page of the site's crawls
      parameters: *paging
      responses:
        "200":
          <<: *page
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Crawl"}}}}
        <<: *errors
  /site/{site}/crawl/{began}:
    parameters: &ofCrawl [*siteId, {name: began, in: path, required: true, schema: {type: string, format: date-time}}]
    get:
      operationId: getCrawl
      summary: A crawl
      responses: &oneCrawl {"200": {description: As it is now., content: *crawl}, <<: *errors}
    patch:
      operationId: cancelCrawl
      summary: Cancel a crawl. One that has ended stays as it is
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CrawlChange"}}}}
      responses: *oneCrawl
  /site/{site}/crawl/{began}/crawl:
    parameters: *ofCrawl
    get: {<<: *listCrawls, operationId: listChildCrawls, summary: A page of the crawls that check its external links}
  /site/{site}/crawl/{began}/list:
    parameters: *ofCrawl
    get: &listLists
      operationId: listListsOfCrawl
      summary: A page of the lists of its external links
      parameters: *paging
      responses:
        "200":
          <<: *page
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/PageList"}}}}
        <<: *errors
  /site/{site}/list:
    parameters: [*siteId]
    post:
      operationId: createList
      summary: Add an empty list of the site's pages
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses:
        "201":
          description: Stored.
          headers: *location
          content: &list {application/json: {schema: {$ref: "#/components/schemas/PageList"}}}
        <<: *errors
    get: {<<: *listLists, operationId: listLists, summary: A page of the site's lists}
  /list/{id}:
    parameters: [*id]
    get:
      operationId: getList
      summary: A list
      responses: {"200": {description: Found., content: *list}, <<: *errors}
    delete: {<<: *delete, operationId: deleteList}
  /list/{id}/list_page:
    parameters: [*id]
    post:
      operationId: addListPages
      summary: Add pages. Repeats and other sites' URLs are dropped
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ListPages"}}}}
      responses: {"204": {description: Added.}, <<: *errors}
components:
  schemas:
    Reference: {type: object, required: [href], properties: {href: &text {type: string}}}
    PluginRequest:
      type: object
      required: [url, tag]
      properties:
        url: &url {type: string, maxLength: 8000, examples: ["http://127.0.0.1:8000/data"]}
        tag: {type: string, minLength: 1, maxLength: 255}
        channels: &channels {description: Requests at a time., type: [integer, "null"], minimum: 1, maximum: 256, default: 1}
    Plugin:
      type: object
      required: [href, url, tag, channels]
      properties: {href: *text, url: *text, tag: *text, channels: &integer {type: integer}}
    SiteRequest:
      type: object
      required: [url]
      properties:
        url: *url
        channels: *channels
        rate_limit: {description: Requests a second., type: [number, "null"], minimum: 0.0001, maximum: 1000000, default: 1}
    Site:
      type: object
      required: [href, url, channels, rate_limit]
      properties: {href: *text, url: *text, channels: *integer, rate_limit: {type: number}}
    PageList:
      type: object
      required: [href, site, pages, crawl]
      properties:
        href: *text
        site: {$ref: "#/components/schemas/Site"}
        pages: *integer
        crawl: &optional {type: [object, "null"], required: [href], properties: {href: *text}}
    ListPages: {type: object, required: [urls], properties: {urls: {type: array, items: *text}}}
    CrawlChange: {type: object, required: [status], properties: {status: {enum: [canceled]}}}
    CrawlRequest:
      type: object
      required: [processors, streamers]
      properties: &asked
        processors: {type: array, minItems: 1, maxItems: 100, items: {$ref: "#/components/schemas/Reference"}}
        streamers: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Reference"}}
        processor_config: {description: "By tag, each processor's `meta.config`.", type: [object, "null"], default: {}}
        agent: {description: The User-Agent., type: [string, "null"], maxLength: 1000, pattern: "^[ -~]*$(?!\\n)"}
        depth_max: &limit {description: The first pages are at depth 1., type: [integer, "null"], minimum: 1, maximum: 1000000000}
        pages_max: {<<: *limit, description: The crawl ends as `limited` if it finds more.}
        list: {<<: *optional, description: Start from this list's pages instead of `/`.}
        validate: {description: Check external links in child crawls., type: [boolean, "null"], default: false}
    Crawl:
      type: object
      required: [processors, streamers, processor_config, agent, depth_max, pages_max, list, validate,
                 href, began, site, parent, status, pages, progress, ended, duration, speed]
      properties:
        <<: *asked
        href: *text
        began: {type: string, format: date-time}
        site: {$ref: "#/components/schemas/Site"}
        parent: *optional
        status: {enum: [pending, completed, limited, canceled]}
        pages: {description: Found so far., type: [integer, "null"]}
        progress: {type: [integer, "null"], minimum: 0, maximum: 100}
        ended: {type: [string, "null"], format: date-time}
        duration: {description: Seconds., type: [number, "null"]}
        speed: {description: Pages a second., type: [number, "null"]}
