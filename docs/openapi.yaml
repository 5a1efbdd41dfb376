openapi: 3.1.0
info:
  title: escrowd
  version: "1"
  description: |
    Escrow counters over HTTP. server.md says how to retry, and what each answer promises.
    Any other path gets 404 `not_found`, and any other method 405 `method_not_allowed`.
    Under /v1, any other query parameter gets 400 `invalid`.
servers:
  - url: http://127.0.0.1:8001
security:
  - token: []

paths:
  /v1/counters/{name}/spend:
    post:
      operationId: spend
      summary: Take units from a counter or a quota, for good or as a hold
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {$ref: "#/components/parameters/Key"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Spend"}}}
      responses:
        "200":
          description: It has taken effect.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/KeyReused"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Unknown"}
  /v1/counters/{name}/deposit:
    post:
      operationId: deposit
      summary: Add units to a counter, and to what this member holds
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {$ref: "#/components/parameters/Key"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Deposit"}}}
      responses:
        "200":
          description: It has taken effect.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/KeyReused"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Unknown"}
  /v1/counters/{name}:
    get:
      operationId: status
      summary: This member's view of a counter, or of a quota in its current period
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {name: period, in: query, schema: {$ref: "#/components/schemas/Period"}}
      responses:
        "200":
          description: The view.
          content: {application/json: {schema: {$ref: "#/components/schemas/View"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/counters:
    get:
      operationId: counters
      summary: List the counters that have had a deposit, in order of name
      parameters:
        - {name: prefix, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/CounterPage"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/holds/{key}/settle:
    post:
      operationId: settle
      summary: End a hold, at the member that took it
      parameters:
        - {name: key, in: path, required: true, description: That of the spend., schema: {$ref: "#/components/schemas/Name"}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Settlement"}}}
      responses:
        "200":
          description: The amount was kept, and the rest given back.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "410": {$ref: "#/components/responses/Expired"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/KeyReused"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Unknown"}
  /v1/batch:
    post:
      operationId: batch
      summary: Make many operations, each on its own or all or none
      parameters:
        - {$ref: "#/components/parameters/Key"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}
      responses:
        "200":
          description: A result for each operation. With `atomic`, all were served.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Results"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/KeyReused"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Unknown"}
  /v1/stranded:
    get:
      operationId: stranded
      summary: List what members and folders that are gone had, in order of counter
      parameters:
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: A page. It ends with the last row of a counter, and so may pass the limit.
          content: {application/json: {schema: {$ref: "#/components/schemas/StrandedPage"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/drain:
    post:
      operationId: drain
      summary: Give all this member's budget to the others, for good
      responses:
        "200":
          description: The others have it.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Unknown"}
  /v1/members:
    get:
      operationId: members
      summary: This member and its peers
      responses:
        "200":
          description: How they stand.
          content: {application/json: {schema: {$ref: "#/components/schemas/Membership"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /v1/members/{name}:
    delete:
      operationId: remove
      summary: Remove another member for good
      parameters:
        - {$ref: "#/components/parameters/Name"}
        - {name: force, in: query, description: Strand the budget of one that has not drained., schema: {type: boolean}}
      responses:
        "200":
          description: It is removed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Removal"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/Conflict"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Unknown"}
  /healthz:
    get:
      operationId: healthz
      summary: Readiness
      security: []
      responses:
        "200":
          description: The member takes requests.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /livez:
    get:
      operationId: livez
      summary: Liveness
      security: []
      responses:
        "200":
          description: A restart would not help.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      security: []
      responses:
        "200":
          description: The metrics.
          content: {text/plain: {schema: {type: string}}}
        "403": {$ref: "#/components/responses/Forbidden"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  headers:
    Replayed: {description: The answer is that of an earlier request under the same key., schema: {const: "true"}}
  parameters:
    Name: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    Key:
      name: Idempotency-Key
      in: header
      description: Makes a request safe to repeat, and names a hold. In a batch, each spend and deposit with no key gets KEY/INDEX.
      schema: {type: string, minLength: 1, maxLength: 255}
    After: {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
  responses:
    Invalid:
      description: "`invalid` or `limit`: correct the request."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Unauthorized:
      description: "`unauthorized`: send the token."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Forbidden:
      description: "`forbidden`: a server with no token refuses web pages, and other hosts than its own."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    NotFound:
      description: "`no_hold`: this member has taken no hold under the key."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    TooSlow:
      description: "`too_slow`: the body took over 10 s."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Conflict:
      description: "`sold_out`: the whole counter has too little. `not_draining`: the member to remove has not drained."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Expired:
      description: "`expired`: the hold has given its units back."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    TooLarge:
      description: "`too_large`: the body is over 4 KiB, or a batch over 1 MiB."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    KeyReused:
      description: "`key_reused`: the key belongs to another request, or the hold was settled otherwise."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Unavailable:
      description: "`unavailable`: this attempt took no effect; try again."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Unknown:
      description: "`unknown`: it may have taken effect; repeat it under its key at this member."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
  schemas:
    Name: {type: string, minLength: 1, maxLength: 255, description: Up to 255 bytes of UTF-8 with no control characters.}
    Period: {type: string, examples: [1s, 1m, 1d, 1mo], description: "Whole seconds up to 366d, or months up to 12mo, by the calendar in UTC."}
    Spend:
      type: object
      required: [amount]
      additionalProperties: false
      dependentRequired: {limit: [period], period: [limit]}
      properties:
        amount: {type: integer, format: int64, minimum: 1}
        hold: {type: string, examples: [10m], description: "The units come back after this time, up to 365d, unless they are settled. It needs a key."}
        up_to: {type: boolean, description: Take as much of the amount as is within reach.}
        limit: {type: integer, format: int64, minimum: 1, maximum: 9007199254740992, description: The units of a quota in each period.}
        period: {$ref: "#/components/schemas/Period"}
    Deposit:
      type: object
      required: [amount]
      additionalProperties: false
      properties:
        amount: {type: integer, format: int64, minimum: 1}
    Settlement:
      type: object
      required: [amount]
      additionalProperties: false
      properties:
        amount: {type: integer, format: int64, minimum: 0, description: "What to keep. Of more than was held, it takes what is within reach."}
    Batch:
      type: object
      required: [operations]
      additionalProperties: false
      properties:
        atomic: {type: boolean, description: "Serve all or none. The operations must be spends, and none may have `up_to`."}
        operations: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/Operation"}}
    Operation:
      type: object
      description: A settlement has the key of its hold, and no counter. Only a spend has the last four fields.
      required: [type, amount]
      additionalProperties: false
      properties:
        type: {type: string, enum: [spend, deposit, settle]}
        counter: {$ref: "#/components/schemas/Name"}
        key: {type: string, minLength: 1, maxLength: 255}
        amount: {type: integer, format: int64, minimum: 0}
        hold: {type: string}
        up_to: {type: boolean}
        limit: {type: integer, format: int64, minimum: 1}
        period: {$ref: "#/components/schemas/Period"}
    Done:
      type: object
      required: [ok]
      properties:
        ok: {type: boolean}
        amount: {type: integer, format: int64, description: "What a spend with `up_to` has taken, or a settlement has kept."}
    Reason:
      type: string
      enum: [invalid, limit, unauthorized, forbidden, not_found, no_hold, method_not_allowed, too_slow, sold_out, not_draining, expired, too_large, key_reused, unavailable, unknown]
    Refusal:
      type: object
      required: [reason]
      properties:
        reason: {$ref: "#/components/schemas/Reason"}
        detail: {type: string, description: For people.}
        draining: {type: boolean, description: "The key has taken no effect at this member, and never will."}
        in_doubt: {type: boolean, description: A folder that is lost may have credited the deposit.}
        unheard: {type: array, items: {type: string}, description: The peers whose latest news a `sold_out` may lack.}
        operation: {type: integer, description: "The one for which a whole batch was refused, counted from 0."}
    Results:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/Result"}}
    Result:
      type: object
      description: What the operation would have got alone.
      required: [status]
      properties:
        status: {type: integer}
        amount: {type: integer, format: int64}
        replayed: {type: boolean}
        reason: {$ref: "#/components/schemas/Reason"}
        detail: {type: string}
        draining: {type: boolean}
        in_doubt: {type: boolean}
        unheard: {type: array, items: {type: string}}
    View:
      type: object
      required: [value, local]
      properties:
        value: {type: integer, format: int64, description: This member's estimate of what all could still spend.}
        local: {type: integer, format: int64, description: What it can spend alone.}
    CounterPage:
      type: object
      required: [counters, next]
      properties:
        counters: {type: array, items: {$ref: "#/components/schemas/Counter"}}
        next: {type: string, description: Empty on the last page.}
    Counter:
      type: object
      required: [name, value, local]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        value: {type: integer, format: int64}
        local: {type: integer, format: int64}
    StrandedPage:
      type: object
      required: [stranded, next]
      properties:
        stranded: {type: array, items: {$ref: "#/components/schemas/Stranded"}}
        next: {type: string, description: Empty on the last page.}
    Stranded:
      type: object
      description: What a folder that is gone had of a counter, as this member last heard.
      required: [member, life, counter, held, spent, deposited]
      properties:
        member: {type: string}
        life: {type: integer, description: "Which of the member's folders it was, counted from 1."}
        counter: {$ref: "#/components/schemas/Name"}
        held: {type: integer, format: int64}
        spent: {type: integer, format: int64, description: With its holds.}
        deposited: {type: integer, format: int64, description: With what holds gave back.}
    Removal:
      type: object
      required: [ok]
      properties:
        ok: {type: boolean}
        stranded: {$ref: "#/components/schemas/Loss"}
    Loss:
      type: object
      description: What the member held as last heard. It is left out if the one that answers does not serve yet.
      required: [counters, units]
      properties:
        counters: {type: integer}
        units: {type: number}
    Membership:
      type: object
      required: [name, state, peers]
      properties:
        name: {type: string}
        state: {type: string, enum: [joining, checking, serving, draining, drained, stopped]}
        peers: {type: array, items: {$ref: "#/components/schemas/Peer"}}
    Peer:
      type: object
      required: [name, slot, draining, drained, silent, awaited]
      properties:
        name: {type: string}
        slot: {type: integer}
        draining: {type: boolean}
        drained: {type: boolean}
        silent: {type: boolean}
        awaited: {type: boolean}
        last_heard: {type: string, format: date-time}
