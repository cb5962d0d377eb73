openapi: 3.1.0
info:
  title: firstcopy check
  version: "1"
  description: >-
    Asks what the stream would make of an event, before it is published. Changes nothing.
paths:
  /v1/check:
    post:
      operationId: check
      summary: The verdict that an event would get now, and the kept events that it resembles.
      security:
        - bearer: []
      parameters:
        - name: k
          in: query
          description: How many matches to name at most.
          schema: {type: integer, minimum: 1, maximum: 100, default: 5}
        - name: least
          in: query
          description: >-
            The lowest `similarity` of a match. With `--stories on` it may be under the threshold,
            and it brings in events that are only `similar`.
          schema: {type: number, minimum: 0, maximum: 1}
        - name: format
          in: query
          description: With `draft`, the body is a `Draft`, whatever the service's format and fields.
          schema: {type: string, enum: [draft]}
        - name: input
          in: query
          description: >-
            The input topic that the event is for. With several inputs, a record needs it if they
            have sections in `inputs`, or if `--prefer` ranks them. A draft without it has no rank.
          schema: {type: string}
        - name: key
          in: query
          description: The record's key. Needed where a setting reads `@key`.
          schema: {type: string}
        - name: headers
          in: query
          description: >-
            The record's headers, each as `header.NAME=VALUE`. Needed where a setting reads
            `@header.NAME`.
          style: form
          explode: true
          schema:
            type: object
            propertyNames: {pattern: '^header\.'}
            additionalProperties: {type: string}
        - name: partition
          in: query
          description: The partition that the record would go to. Needed with `--partitioned-by-scope`.
          schema: {type: integer, minimum: 0, maximum: 2147483647}
      requestBody:
        required: true
        description: >-
          The record's value, as it would be produced. The service's `--format` decides how it is
          read, whatever the content type.
        content:
          application/json:
            schema:
              anyOf: [{type: object}, {$ref: "#/components/schemas/Draft"}]
            example:
              id: draft-17
              title: Exampleton orders three electric ferries
              text: The Exampleton Harbour Authority today ordered three battery-powered ferries.
          text/plain:
            schema: {type: string}
          application/octet-stream: {}
      responses:
        "200":
          description: The event was judged.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
        "400":
          $ref: "#/components/responses/Refusal"
          description: A parameter, or a part of a draft, is unknown, malformed or missing.
        "401":
          $ref: "#/components/responses/Refusal"
          description: The token is missing or wrong.
        "413":
          $ref: "#/components/responses/Refusal"
          description: The body is larger than `--check-max-size`.
        "415":
          $ref: "#/components/responses/Refusal"
          description: The body is compressed.
        "421":
          $ref: "#/components/responses/Refusal"
          description: The event belongs to another shard, which `shard` names.
        "422":
          $ref: "#/components/responses/Refusal"
          description: The event is unreadable, or lacks its text or its scope.
        "500":
          $ref: "#/components/responses/Refusal"
          description: The check failed. The replica's log has the cause.
        "503":
          $ref: "#/components/responses/Refusal"
          description: >-
            The replica has not caught up, is too busy, or cannot reach the Schema Registry.
            Try again after `Retry-After` seconds.
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: The value of `FIRSTCOPY_CHECK_TOKEN`.
  responses:
    Refusal:
      description: There is no answer.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Refusal"}
  schemas:
    Draft:
      type: object
      additionalProperties: false
      properties:
        title: {type: string}
        text: {type: string}
        id: {$ref: "#/components/schemas/Name"}
        scope: {$ref: "#/components/schemas/Name"}
        origin:
          $ref: "#/components/schemas/Name"
          description: With `--origin`, the value of that field.
        fields:
          type: object
          description: The values of the fields of `--distinct-by`, by their names in that setting.
    Name:
      description: The value of the field, or of several fields as a list.
      type: [string, number, array, "null"]
      items: {type: [string, number]}
    Answer:
      type: object
      required: [outcome, reason, threshold, matches]
      additionalProperties: false
      properties:
        outcome:
          type: string
          enum: [clean, duplicate]
        reason:
          type: string
          enum: [new, revision, boilerplate, differs, preferred, exact, near, excerpt, rewrite, blocked]
          description: The first five go with `clean`, the others with `duplicate`.
        threshold: {type: number, minimum: 0.5, maximum: 1, description: That of the event's scope.}
        matches:
          type: array
          maxItems: 100
          description: The kept events that it copies or retells, most similar first.
          items: {$ref: "#/components/schemas/Match"}
        difference:
          type: string
          enum: [reply, correction, negation, figure, code, term, name, headline, link, caption, detail, addition, wording]
          description: With the reason `differs`, the kind of difference that keeps the event.
        words:
          type: string
          description: >-
            With the reason `differs`, the event's own words that show the difference. If it only lacks
            something that the kept event has, this is a word beside the gap, or is left out.
        differs_from:
          $ref: "#/components/schemas/Match"
          description: With the reason `differs`, the kept event that it resembles.
        replaces:
          $ref: "#/components/schemas/Match"
          description: With the reason `preferred`, the kept event that it would replace.
        only_boilerplate:
          type: boolean
          description: >-
            With the reason `differs`, true if it shares nothing but boilerplate with that event,
            such as a site's footer. Otherwise left out.
        story:
          type: string
          description: With `--stories on`, the story that it would have, unless it starts one and has no id.
        text:
          type: string
          description: Where a match has a `span`, the event's text as it was compared, without markup.
    Match:
      type: object
      required: [id, source, time, similarity]
      additionalProperties: false
      properties:
        id:
          type: [string, "null"]
          description: Null if the kept event has no id.
        source:
          type: string
          description: Where it was read, as `topic:partition:offset`.
        time: {type: string, format: date-time}
        similarity:
          type: number
          minimum: 0
          maximum: 1
          description: Of a copy, the exact Jaccard similarity. Of another relation, its score.
        relation:
          type: string
          enum: [copy, excerpt, extension, rewrite, similar]
          description: With `--stories on`, what the submitted event is to this one.
        story:
          type: string
          description: With `--stories on`, this event's story.
        origin:
          type: string
          description: With `--origin`, the value of that field, if this event has it.
        span:
          type: array
          items: {type: integer, minimum: 0}
          minItems: 2
          maxItems: 2
          description: >-
            The start and end of the passage that this event has too, in code points of the
            answer's `text`. The end is not included.
    Refusal:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error:
          type: string
          description: What happened, and what to do.
        shard:
          type: integer
          description: With status 421, the shard to ask.
