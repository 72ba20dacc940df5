openapi: 3.1.0
info:
  title: hmmd
  version: 0.1.0
  summary: Fits hidden Markov models, and scores and decodes sequences with them.
  description: |
    States, sequences, rows and columns count from 0. Logarithms are natural. An unknown field or
    query parameter is an error. A body with no content type, or with curl's default, is read as JSON.
    Every reply carries an `X-Request-Id` header, which the server's log repeats.
tags:
  - name: jobs
  - name: models
  - name: operations
paths:
  /fit:
    post:
      operationId: fit
      tags: [jobs]
      summary: Fit a model
      description: Validates the request, makes a job and waits for it. The job goes on if the caller leaves.
      parameters:
        - name: wait
          in: query
          description: Seconds to wait for the job to end.
          schema: {type: number, format: double, minimum: 0, maximum: 3600, default: 30}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FitRequest"}
      responses:
        "200":
          description: The job succeeded within the wait.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "202":
          description: The job is queued or running.
          headers:
            Location:
              required: true
              description: Where to poll the job.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "429":
          description: The queue is full.
          headers:
            Retry-After:
              required: true
              description: Seconds to wait before trying again.
              schema: {type: integer}
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        default: {$ref: "#/components/responses/Refusal"}
  /jobs:
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List jobs, newest first, without their results
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JobList"}
        default: {$ref: "#/components/responses/Refusal"}
  /jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/ID"
    get:
      operationId: getJob
      tags: [jobs]
      summary: Poll or await a job
      parameters:
        - name: wait
          in: query
          description: Seconds to wait for the job to end.
          schema: {type: number, format: double, minimum: 0, maximum: 3600, default: 0}
      responses:
        "200":
          description: The job, whatever its status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a job
      responses:
        "200":
          description: The job, once it has stopped. One that had already ended is unchanged.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Refusal"}
  /models:
    post:
      operationId: importModel
      tags: [models]
      summary: Store a model given by its parameters
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Model"}
      responses:
        "201":
          description: The model as stored.
          headers:
            Location:
              required: true
              description: The model's address.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredModel"}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      operationId: listModels
      tags: [models]
      summary: List models, newest first, without their parameters
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelList"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}:
    parameters:
      - $ref: "#/components/parameters/ID"
    get:
      operationId: getModel
      tags: [models]
      summary: Get a model
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredModel"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteModel
      tags: [models]
      summary: Delete a model
      responses:
        "204":
          description: The model is gone.
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/score:
    parameters:
      - $ref: "#/components/parameters/ID"
    post:
      operationId: score
      tags: [models]
      summary: Compute the log-likelihood of sequences
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ScoreRequest"}
      responses:
        "200":
          description: The total, and each sequence's share.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Scores"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/decode:
    parameters:
      - $ref: "#/components/parameters/ID"
    post:
      operationId: decode
      tags: [models]
      summary: Find the hidden states of sequences
      description: A sequence of probability zero is refused with a 422 that names the position.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DecodeRequest"}
      responses:
        "200":
          description: A path for each sequence.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decoding"}
        default: {$ref: "#/components/responses/Refusal"}
  /healthz:
    get:
      operationId: health
      tags: [operations]
      summary: Liveness
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: ready
      tags: [operations]
      summary: Readiness; 503 while the service takes no jobs
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      operationId: metrics
      tags: [operations]
      summary: Prometheus metrics
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /openapi.yaml:
    get:
      operationId: specification
      tags: [operations]
      summary: This document
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema: {type: object}
components:
  parameters:
    ID:
      name: id
      in: path
      required: true
      schema: {type: string, format: uuid}
    Limit:
      name: limit
      in: query
      description: The most entries to return.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    Cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the page before.
      schema: {type: string}
  responses:
    Text:
      description: Plain text.
      content:
        text/plain:
          schema: {type: string}
    Refusal:
      description: Why the request was refused, or failed.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Observations:
      x-go-type-skip-optional-pointer: true
      description: |
        One sequence: a flat list (one column), a list of rows (several columns, or multinomial counts),
        a list of symbols, or a string whose Unicode characters are the symbols. `null` is a missing cell
        or row, and is marginalised out. A multinomial row is whole or missing.
      anyOf:
        - {type: string, minLength: 1}
        - type: array
          minItems: 1
          items:
            anyOf:
              - type: [number, string, "null"]
              - type: array
                minItems: 1
                items: {type: [number, string, "null"]}
    Sequences:
      x-go-type-skip-optional-pointer: true
      description: Independent sequences with the same columns. Give either this or `observations`.
      type: array
      minItems: 1
      items: {$ref: "#/components/schemas/Observations"}
    Symbols:
      x-go-type-skip-optional-pointer: true
      description: |
        An alphabet. A symbol is identified by its text, so `1` and `"1"` are the same. Replies use numbers
        when every symbol is an integer.
      type: array
      items: {type: [string, number]}
    EmissionType:
      type: string
      enum: [gaussian, discrete, poisson, negative_binomial, multinomial]
    CovarianceType:
      type: string
      enum: [full, diagonal, spherical]
    Vector:
      x-go-type-skip-optional-pointer: true
      type: array
      items: {type: number, format: double}
    Matrix:
      x-go-type-skip-optional-pointer: true
      type: array
      items: {$ref: "#/components/schemas/Vector"}
    Emission:
      description: The parameters of one family, for K states, D columns and M symbols or categories.
      type: object
      additionalProperties: false
      properties:
        covariance_type: {$ref: "#/components/schemas/CovarianceType"}
        symbols: {$ref: "#/components/schemas/Symbols"}
        means: {$ref: "#/components/schemas/Matrix", description: "Gaussian, negative binomial: K×D."}
        covariances:
          description: "Gaussian: K×D×D (full), K×D (diagonal) or K (spherical)."
          anyOf:
            - {type: array, items: {$ref: "#/components/schemas/Matrix"}}
            - $ref: "#/components/schemas/Matrix"
            - $ref: "#/components/schemas/Vector"
        probabilities: {$ref: "#/components/schemas/Matrix", description: "Discrete, multinomial: K×M."}
        rates: {$ref: "#/components/schemas/Matrix", description: "Poisson: K×D."}
        sizes: {$ref: "#/components/schemas/Matrix", description: "Negative binomial: K×D; variance = mean + mean²/size."}
    Model:
      description: |
        Any model that the service returns is valid input, and scores the same. A probability row that sums
        to within 0.01 of 1 is renormalised, with a warning; one further off is refused.
      type: object
      additionalProperties: false
      required: [emission_type, start, transition, emission]
      properties:
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        start: {$ref: "#/components/schemas/Vector"}
        transition: {$ref: "#/components/schemas/Matrix"}
        emission: {$ref: "#/components/schemas/Emission"}
    InitialParams:
      description: Where fitting starts, whole or in part. Zeros stay zero, and the order of the states is kept.
      type: object
      additionalProperties: false
      properties:
        start: {$ref: "#/components/schemas/Vector"}
        transition: {$ref: "#/components/schemas/Matrix"}
        emission: {$ref: "#/components/schemas/Emission"}
    FitRequest:
      type: object
      additionalProperties: false
      required: [emission_type, n_hidden_states]
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        n_hidden_states: {type: integer, minimum: 1}
        covariance_type: {$ref: "#/components/schemas/CovarianceType", description: "Gaussian only; `full` by default."}
        symbols: {$ref: "#/components/schemas/Symbols", description: "Discrete only; by default those in the data, sorted."}
        n_restarts:
          description: EM runs, of which the best is kept. By default 10, or 1 if `initial_params` is a whole model.
          type: integer
          minimum: 1
        max_iterations: {type: integer, default: 500, description: The most updates in one restart.}
        convergence_tol:
          description: A restart stops when the log-likelihood changes by less. 0 runs exactly `max_iterations`.
          type: number
          format: double
          minimum: 0
          default: 1.0e-6
        regularization:
          description: The floor on covariances, relative to each column's own scale.
          type: number
          format: double
          minimum: 0
          default: 1.0e-6
        initial_params: {$ref: "#/components/schemas/InitialParams"}
        fixed:
          description: Parts held at their initial values.
          type: array
          items: {type: string}
          examples: [[start, "transition[0]", emission.means]]
        accelerate: {type: boolean, default: true, description: "False gives textbook Baum-Welch updates, one an iteration."}
        seed: {type: integer, format: int64, default: 0, description: "The same request gives the same model, whatever the worker count."}
    Job:
      type: object
      additionalProperties: false
      required: [id, status, created_at, progress]
      properties:
        id: {type: string, format: uuid}
        status: {$ref: "#/components/schemas/JobStatus"}
        created_at: {type: string, format: date-time}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        progress: {$ref: "#/components/schemas/Progress"}
        result: {$ref: "#/components/schemas/FitResult"}
        error: {$ref: "#/components/schemas/Problem"}
    JobStatus:
      type: string
      enum: [queued, running, succeeded, failed, cancelled]
    JobList:
      type: object
      additionalProperties: false
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next_cursor: {type: string, description: Absent on the last page.}
    Progress:
      type: object
      additionalProperties: false
      required: [iterations, restarts_done, restarts_total, best_log_likelihood]
      properties:
        iterations: {type: integer, description: "So far, over all restarts."}
        restarts_done: {type: integer}
        restarts_total: {type: integer}
        best_log_likelihood: {type: [number, "null"], format: double, description: Null until one is known.}
    FitResult:
      type: object
      additionalProperties: false
      required: [model_id, model, n_hidden_states, log_likelihood, n_parameters, n_observations, aic, bic, aicc,
        iterations, converged, stop_reason, log_likelihood_history, restarts, warnings]
      properties:
        model_id: {type: string, format: uuid}
        model: {$ref: "#/components/schemas/Model"}
        n_hidden_states: {type: integer}
        log_likelihood: {type: number, format: double, description: Of the returned model.}
        n_parameters: {type: integer, description: "Free parameters: neither fixed ones nor structural zeros."}
        n_observations: {type: integer, description: Rows that are not wholly missing.}
        aic: {type: number, format: double}
        bic: {type: number, format: double}
        aicc: {type: [number, "null"], format: double, description: Null where it is undefined.}
        iterations: {type: integer, description: Of the winning restart.}
        converged: {type: boolean}
        stop_reason: {$ref: "#/components/schemas/StopReason"}
        log_likelihood_history:
          description: Entry i is the winning restart's after i updates, so the last is `log_likelihood`.
          type: array
          items: {type: [number, "null"], format: double}
        restarts: {type: array, items: {$ref: "#/components/schemas/Restart"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    Restart:
      type: object
      additionalProperties: false
      required: [start, log_likelihood, iterations, stop_reason, collapsed]
      properties:
        start: {type: string, description: The kind of starting point.}
        log_likelihood: {type: [number, "null"], format: double, description: Null if the restart reached none.}
        iterations: {type: integer}
        stop_reason: {$ref: "#/components/schemas/StopReason"}
        collapsed: {type: boolean, description: Whether a state shrank onto a few points.}
    StopReason:
      description: An `outpaced` restart was stopped because it could not catch up with the best.
      type: string
      enum: [converged, max_iterations, outpaced, failed]
    Warning:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
    StoredModel:
      type: object
      additionalProperties: false
      required: [id, created_at, emission_type, n_hidden_states]
      properties:
        id: {type: string, format: uuid}
        created_at: {type: string, format: date-time}
        job_id: {type: string, format: uuid, description: The job that fitted it; absent if it was imported.}
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        n_hidden_states: {type: integer}
        model: {$ref: "#/components/schemas/Model", description: Absent in a list.}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    ModelList:
      type: object
      additionalProperties: false
      required: [models]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/StoredModel"}}
        next_cursor: {type: string, description: Absent on the last page.}
    ScoreRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
    Scores:
      type: object
      additionalProperties: false
      required: [log_likelihood, impossible, sequences]
      properties:
        log_likelihood: {type: [number, "null"], format: double, description: The sum over the sequences; null if any is impossible.}
        impossible: {type: boolean}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceScore"}}
    SequenceScore:
      type: object
      additionalProperties: false
      required: [log_likelihood, impossible]
      properties:
        log_likelihood: {type: [number, "null"], format: double}
        impossible: {type: boolean, description: Whether the sequence has probability zero.}
    DecodeRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        algorithm: {$ref: "#/components/schemas/Algorithm"}
        include: {type: array, items: {$ref: "#/components/schemas/Include"}}
    Algorithm:
      description: The most probable path, or the most probable state at each step. Ties go to the lowest state.
      type: string
      enum: [viterbi, posterior]
      default: viterbi
    Include:
      type: string
      enum: [probabilities]
    Decoding:
      type: object
      additionalProperties: false
      required: [sequences]
      properties:
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceDecoding"}}
    SequenceDecoding:
      type: object
      additionalProperties: false
      required: [states, log_probability, log_likelihood]
      properties:
        states: {type: array, items: {type: integer}}
        log_probability:
          description: Of the path and the data together. Null if the path is infeasible, which a posterior path can be.
          type: [number, "null"]
          format: double
        log_likelihood: {type: number, format: double}
        probabilities: {$ref: "#/components/schemas/Matrix", description: "Posterior state probabilities, rows × states, if included."}
    Problem:
      description: An RFC 9457 problem.
      type: object
      additionalProperties: false
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: "Stable, for programs to branch on."}
        detail: {type: string, description: "Names the field, and the sequence, row and column where there is one."}
        job_id: {type: string, format: uuid, description: The job that failed or was cancelled.}
