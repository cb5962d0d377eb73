openapi: 3.1.0
info:
  title: firstcopy review
  version: "1"
  description: >-
    The events within the window, their stories, and what people did to them. An answer with more
    to give has a `next`; send that as `after`, with the same query, for the next page.
security:
  - token: []
paths:
  /v1/events:
    get:
      operationId: findEvents
      summary: Search, newest first.
      parameters:
        - {name: list, in: query, schema: {enum: [set-aside, in-doubt, kept, dead-letters]}}
        - name: q
          in: query
          description: Words that must all be there. Quotes make a phrase, and a closing * a prefix.
          schema: {type: string, maxLength: 500}
        - $ref: "#/components/parameters/scope"
        - {name: origin, in: query, schema: {type: string}}
        - name: kind
          in: query
          description: A `match`, `reason`, `difference` or `relation`.
          schema: {type: string}
        - {name: similarity, in: query, schema: {enum: ["1", 0.9-1, 0.8-0.9, 0.7-0.8, 0-0.7]}}
        - name: from
          in: query
          description: The first day or second, in ISO 8601. UTC unless it names an offset.
          schema: {type: string}
        - {name: to, in: query, description: The last day or second., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Events"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/events/{id}:
    get:
      operationId: getEvent
      summary: The latest version of an id, or the event at a source.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/scope"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: The event, with a page of all that have its id, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Event"
                required: [text, actions, versions, next]
                properties:
                  text:
                    type: [string, "null"]
                    description: Up to 30,000 characters, without markup. Null once taken down.
                  actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
                  versions: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/stories/{id}:
    get:
      operationId: getStory
      summary: A story's events, oldest first. The id of any of them names it too.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/scope"
        - name: live
          in: query
          description: >-
            Only those that were kept or released, and whose `standing` is `current`. A page may
            then be short, or empty, and still have a `next`.
          schema: {type: boolean, default: false}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page of the story.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Events"
                required: [id, scope, size, in_clean]
                properties:
                  id: {type: string}
                  scope: {type: [string, "null"]}
                  size: {type: integer, description: All its events.}
                  in_clean: {type: integer, description: Those of them that reached clean.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/actions:
    get:
      operationId: listActions
      summary: Releases, take-downs and lifts, newest first.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page of actions.
          content:
            application/json:
              schema:
                type: object
                required: [actions, next]
                properties:
                  actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/origins:
    get:
      operationId: rankOrigins
      summary: Who copies whom. The origin that sent the most copies comes first.
      parameters:
        - $ref: "#/components/parameters/scope"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page of origins.
          content:
            application/json:
              schema:
                type: object
                required: [origins, next]
                properties:
                  origins: {type: array, items: {$ref: "#/components/schemas/Origin"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/answers:
    get:
      operationId: listAnswers
      summary: People's answers, oldest first, for `firstcopy learn`.
      parameters:
        - $ref: "#/components/parameters/scope"
      responses:
        "200":
          description: A line for each pair whose texts no take-down has erased.
          content:
            application/jsonl:
              schema:
                type: object
                required: [original, event, label]
                properties:
                  original: {type: object}
                  event: {type: object}
                  label: {enum: [copy, distinct]}
                  scope: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tokens:
    post:
      operationId: getToken
      summary: The token that opens one scope. Only FIRSTCOPY_REVIEW_TOKEN may ask.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [scope]
              properties:
                scope:
                  description: Repeat it for a scope of several fields.
                  type: array
                  items: {type: string}
      responses:
        "200":
          description: The same token each time, until `--token-version` is raised for the scope.
          content:
            application/json:
              schema:
                type: object
                required: [scope, token]
                properties:
                  scope: {type: string}
                  token: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: FIRSTCOPY_REVIEW_TOKEN, or the token of one scope, to which no other scope exists.
  parameters:
    id:
      name: id
      in: path
      required: true
      description: An id or a source, percent-encoded.
      schema: {type: string}
    scope: {name: scope, in: query, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    after: {name: after, in: query, schema: {type: string}}
  responses:
    Refusal:
      description: >-
        400 for a malformed query, 401 without a token, 403 for what a scope's token may not do,
        404 for an unknown id, and 409 for one that several scopes have, when none is named.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
  schemas:
    Events:
      type: object
      required: [events, next]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {type: [string, "null"]}
    Event:
      type: object
      description: Each field is always there. Those of lineage are null where it lacks them.
      properties:
        id: {type: [string, "null"]}
        source: {type: string}
        scope: {type: [string, "null"]}
        origin: {type: string, description: "The value of --origin, or else its input."}
        time: {type: [string, "null"], format: date-time}
        headline:
          type: [string, "null"]
          description: The title, or else the start of the text. It is text, so escape it.
        link: {type: [string, "null"], description: "From --link, if that is http or https."}
        outcome: {enum: [clean, duplicate, dead_letter]}
        reason: {type: [string, "null"]}
        match: {type: [string, "null"]}
        difference: {type: [string, "null"]}
        relation: {type: [string, "null"]}
        error: {type: [string, "null"]}
        story:
          type: [string, "null"]
          description: Without --stories, a duplicate's original, or else the event's own id.
        original_id: {type: [string, "null"]}
        original_source: {type: [string, "null"]}
        similarity: {type: [number, "null"]}
        in_clean: {type: boolean, description: "It was kept, tagged or released."}
        released: {type: boolean}
        standing: {enum: [current, edited, deleted, replaced, taken_down]}
        replaced_by: {type: [string, "null"], description: The id of the preferred event.}
    Origin:
      type: object
      required: [origin, events, set_aside, replaced, copies_of]
      properties:
        origin: {type: string}
        events: {type: integer}
        set_aside: {type: integer, description: "Its duplicates, less those that were published later."}
        replaced: {type: integer, description: Its events that a preferred one replaced.}
        copies_of:
          type: array
          description: Both kinds, by the origin of the original. The 200 most frequent.
          items:
            type: object
            required: [origin, copies]
            properties:
              origin: {type: string}
              copies: {type: integer}
    Action:
      type: object
      properties:
        action: {enum: [release, block, lift]}
        id: {type: [string, "null"]}
        source: {type: string}
        scope: {type: [string, "null"]}
        time: {type: [string, "null"], format: date-time, description: When it was asked for.}
        who: {type: [string, "null"]}
        result: {type: string, description: "`pending` until the service has answered."}
        answered: {type: [string, "null"], format: date-time}
        cause: {type: [string, "null"]}
