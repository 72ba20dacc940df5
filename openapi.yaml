openapi: 3.1.0
info:
  title: hmmd
  version: 0.1.0
  summary: Fits, selects and checks hidden Markov models, and scores, decodes, filters, forecasts and samples with them.
  description: |
    A hidden Markov model explains a sequence of observations by a hidden state that changes now and then. `POST /fit` fits a model
    and stores it. The calls under `/models/{id}` then apply it to data, and `{id}` is the model's id or its name.

    **To try the API, start with `POST /fit`.** Its first example stores a model named `nile`, which later examples use.
    Every example runs as it is given, if you work from top to bottom.

    These rules hold for every call:

    - States, sequences, rows and columns count from 0, and logarithms are natural.
    - An unknown field or query parameter is an error.
    - A body with no content type, or with curl's default, is read as JSON. A body may have `Content-Encoding: gzip`.
    - Every reply has an `X-Request-Id` header, which the server's log repeats. The reply to a call on a stored model has that model's id
      in `X-Model-Id`, which tells a caller who gave a name which version answered.
    - A 429 or a 503 has `Retry-After`, and HEAD works wherever GET does.
security:
  - bearer: []
  - {} # a service that was started without keys
tags:
  - {name: jobs, description: "Fit a model, and follow the job that fits it."}
  - {name: models, description: "Store models, and apply them to data."}
  - {name: files, description: "See how a CSV or FASTA file is read."}
  - {name: operations, description: "Monitor the service."}
# An example's `x-parameters` are the path and query parameters that go with its body, and an operation's are for a call that has none.
# /docs fills them in. Examples share their data through YAML anchors.
paths:
  /fit:
    post:
      operationId: fit
      tags: [jobs]
      summary: Fit a model; its id is result.model_id in the reply
      description: |
        Checks the request, starts a job and waits for it. The job goes on if the caller leaves.

        The reply is the job, so its `id` is for the calls under `/jobs`. The calls under `/models` take **`result.model_id`**, or the
        `name` that the request gave. A 202 has no `result` yet: poll `GET /jobs/{id}` for it.
      parameters:
        - name: wait
          in: query
          description: Seconds to wait for the job to end. Keep it well under the timeout of any proxy, which is often 30.
          schema: {type: number, format: double, minimum: 0, maximum: 3600, default: 20}
        - name: Idempotency-Key
          in: header
          description: Any text of your own that makes a retry safe. Sending the same key and request again returns the first job, for as long as that is kept. The same key with another request is refused with a 422.
          schema: {type: string, maxLength: 255}
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FitRequest"}
            examples:
              nile:
                summary: Two states in the flow of the Nile
                description: The yearly flow at Aswan from 1871 to 1970, which drops after 1898 (Cobb, 1978). The model is stored as `nile`, and most of the examples below use it.
                value:
                  name: nile
                  emission_type: gaussian
                  n_hidden_states: 2
                  state_names: [low, high]
                  observations: &flows [1120, 1160, 963, 1210, 1160, 1160, 813, 1230, 1370, 1140, 995, 935, 1110, 994, 1020, 960, 1180, 799, 958,
                    1140, 1100, 1210, 1150, 1250, 1260, 1220, 1030, 1100, 774, 840, 874, 694, 940, 833, 701, 916, 692, 1020, 1050,
                    969, 831, 726, 456, 824, 702, 1120, 1100, 832, 764, 821, 768, 845, 864, 862, 698, 845, 744, 796, 1040, 759,
                    781, 865, 845, 944, 984, 897, 822, 1010, 771, 676, 649, 846, 812, 742, 801, 1040, 860, 874, 848, 890, 744,
                    749, 838, 1050, 918, 986, 797, 923, 975, 815, 1020, 906, 901, 1170, 912, 746, 919, 718, 714, 740]
              selection:
                summary: Let BIC choose the number of states, and add standard errors
                description: In the reply, `result.selection` compares the numbers of states, and `result.uncertainty` has the standard errors.
                value:
                  emission_type: gaussian
                  state_range: {min: 1, max: 3}
                  include: [uncertainty]
                  observations: *flows
              symbols:
                summary: Symbols in two sequences, with some known states
                description: A `null` marks a missing observation, or an unknown state.
                value:
                  emission_type: discrete
                  state_names: [dry, wet]
                  sequences:
                    - [sun, sun, cloud, sun, rain, rain, cloud, rain]
                    - [rain, cloud, rain, null, sun, sun, cloud, sun]
                  labels:
                    - [dry, dry, null, null, wet, wet, null, null]
                    - null
              covariates:
                summary: Counts whose changes of state depend on a covariate
                description: Simulated daily counts in a trap. The model is stored as `insects`, for an example of `/effects`.
                value:
                  name: insects
                  emission_type: poisson
                  n_hidden_states: 2
                  state_names: [resting, swarming]
                  transition_covariates: [temperature]
                  include: [uncertainty]
                  observations: [3, 3, 1, 8, 14, 1, 8, 5, 12, 10, 9, 1, 4, 0, 4, 1, 4, 1, 4, 1, 3, 1, 2, 3, 2, 3, 2, 3, 0, 1, 5, 5, 10, 10, 12,
                    10, 1, 1, 1, 3, 1, 1, 11, 10, 2, 0, 1, 1, 1, 0, 0, 1, 5, 11, 10, 7, 7, 11, 9, 3]
                  covariates:
                    temperature: [13, 14, 16, 19, 21, 20, 24, 21, 22, 20, 20, 20, 12, 15, 14, 10, 10, 10, 10, 8, 10, 7, 7, 13, 11, 10, 16, 16,
                      20, 22, 19, 21, 21, 23, 22, 20, 18, 12, 14, 14, 12, 9, 10, 7, 10, 5, 7, 9, 11, 8, 12, 12, 16, 17, 18, 19, 23,
                      19, 22, 17]
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: A table, with the options in the query
                description: The flow of the Nile from 1887 to 1910. Beside a file, the other fields go in the query, which is the parameter `fields`.
                x-parameters: {fields: {name: nile-table, emission_type: gaussian, n_hidden_states: "2", columns: flow, index: year, include: segments}}
                value: &csv |
                  year,flow
                  1887,1180
                  1888,799
                  1889,958
                  1890,1140
                  1891,1100
                  1892,1210
                  1893,1150
                  1894,1250
                  1895,1260
                  1896,1220
                  1897,1030
                  1898,1100
                  1899,774
                  1900,840
                  1901,874
                  1902,694
                  1903,940
                  1904,833
                  1905,701
                  1906,916
                  1907,692
                  1908,1020
                  1909,1050
                  1910,969
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {emission_type: gaussian, n_hidden_states: "2"}}
                value: &tsv "year\tflow\n1887\t1180\n1888\t799\n1889\t958\n1890\t1140\n1891\t1100\n1892\t1210\n1893\t1150\n1894\t1250\n\
                  1895\t1260\n1896\t1220\n1897\t1030\n1898\t1100\n1899\t774\n1900\t840\n1901\t874\n1902\t694\n1903\t940\n\
                  1904\t833\n1905\t701\n1906\t916\n1907\t692\n1908\t1020\n1909\t1050\n1910\t969\n"
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: Two states in the bases of a genome
                description: Two pieces of phage lambda (NCBI NC_001416.1). The model is stored as `dna`, and the FASTA examples below use it.
                x-parameters: {fields: {name: dna, emission_type: discrete, n_hidden_states: "2"}}
                value: &fasta |
                  >gc_rich bases 10501 to 10640 of phage lambda
                  GCTGATGACAGTATCAGAAGGGATCGCAGGAGGAGTCCGGTATGGCTGAACCGGTAGGCGATCTGGTCGT
                  TGATTTGAGTCTGGATGCGGCCAGATTTGACGAGCAGATGGCCAGAGTCAGGCGTCATTTTTCTGGTACG
                  >at_rich bases 23101 to 23240 of phage lambda
                  TAACCGTCCTTTAAAAAAGTCGTTTCTGCAAGCTTGGCTGTATAGTCAACTAACTCTTCTGTCGAAGTGA
                  TATTTTTAGGCTTATCTACCAGTTTTAGACGCTCTTTAATATCTTCAGGAATTATTTTATTGTCATATTG
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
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
          description: The queue is full, or other work holds the memory that the fit needs.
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
  /jobs/{id}/events:
    parameters:
      - $ref: "#/components/parameters/ID"
    get:
      operationId: followJob
      tags: [jobs]
      summary: Follow a job as server-sent events
      description: |
        Each event's data is one line of JSON. A `progress` event holds the `Job`. One is sent at once, and another whenever the job
        changes (about five a second at most) or 15 seconds have passed. The last event is `end`, which holds the ended `Job` without
        its `result`, or else `problem`, which holds a `Problem`. If that problem's status is 503, the service is stopping: connect again.
      responses:
        "200":
          description: The events, until the job ends or the service stops.
          content:
            text/event-stream:
              schema: {type: string}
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
            examples:
              trend:
                summary: A steady fall in the flow of the Nile
                description: One state, whose mean falls by 2.7 a year. It is stored as `nile-trend`, for the examples of `/effects` and `/compare`.
                value:
                  name: nile-trend
                  emission_type: gaussian
                  start: [1]
                  transition: [[1]]
                  emission: {covariance_type: diagonal, means: [[919]], covariances: [[22200]]}
                  emission_covariates:
                    terms: [year]
                    variables: [{name: year, typical: 1920.5, min: 1871, max: 1970}]
                    slopes: [[[-2.7]]]
              symbols:
                summary: Two states that emit the bases of DNA
                description: It is stored as `gc-content`, for the FASTA example of `/compare`.
                value:
                  name: gc-content
                  emission_type: discrete
                  state_names: [at_rich, gc_rich]
                  start: [0.5, 0.5]
                  transition: [[0.99, 0.01], [0.01, 0.99]]
                  emission:
                    symbols: [A, C, G, T]
                    probabilities: [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]]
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
        - {name: name, in: query, description: "Only the versions of this name, from the highest.", schema: {type: string}}
        - {name: tag, in: query, description: "Only the models that have this tag.", schema: {type: string}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelList"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}:
    parameters:
      - $ref: "#/components/parameters/Reference"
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
    patch:
      operationId: renameModel
      tags: [models]
      summary: Change one model's name or tags
      description: A renamed model becomes the newest version of its new name. Other versions of its old name stay as they are.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenameRequest"}
            examples:
              tags:
                summary: Tag a model
                description: To rename the model, send a `name`.
                value: {tags: [rivers, yearly]}
      responses:
        "200":
          description: The model as a list shows it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredModel"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteModel
      tags: [models]
      summary: Delete a model
      description: |
        Given a name, this deletes the newest version, and the name then means the version before it.
        The example deletes `nile-updated`, which the example of `/update` stores.
      x-parameters: {id: nile-updated}
      responses:
        "204":
          description: The model is gone.
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/versions:
    parameters:
      - $ref: "#/components/parameters/Reference"
    delete:
      operationId: deleteVersions
      tags: [models]
      summary: Delete all the versions of a name
      description: |
        Given an id, this deletes every version of that model's name, or just the model if it has no name.
        The example deletes `nile-trend`, which the first example of `POST /models` stores, so try it last.
      x-parameters: {id: nile-trend}
      responses:
        "204":
          description: The models are gone.
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/score:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: score
      tags: [models]
      summary: Compute the log-likelihood of sequences
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ScoreRequest"}
            examples:
              total:
                summary: The log-likelihood of twelve years
                value:
                  observations: &recent [1150, 1250, 1260, 1220, 1030, 1100, 774, 840, 874, 694, 940, 833]
              anomalies:
                summary: Find the surprising rows
                description: The third row has a tiny tail probability. The fifth is missing.
                value:
                  include: [tail_probabilities]
                  observations: [840, 874, 150, 940, null, 701]
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The log-density of each row, as CSV
                x-parameters: {fields: {include: log_densities, format: csv}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {include: log_densities, format: csv}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: The log-likelihood of each record
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: The total log-likelihood, and that of each sequence.
          headers:
            X-Warning: {$ref: "#/components/headers/Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Scores"}
            text/csv:
              schema: {type: string, description: "A line for each sequence or, with `include`, for each row."}
            application/x-npy:
              schema: {type: string, format: binary, description: "A float64 for each row, of what `include` names, or rows × 2 for both, the log-densities first. It is NaN where a row has none, and a log-density is −∞ from an impossible row on."}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/decode:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: decode
      tags: [models]
      summary: Find the hidden states of sequences
      description: A sequence that the model finds impossible is refused with a 422, which names the row where it becomes so.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DecodeRequest"}
            examples:
              segments:
                summary: The most probable path, and its segments
                value:
                  include: [segments]
                  observations: *recent
              probabilities:
                summary: The probability of each state at each row
                value:
                  algorithm: posterior
                  include: [probabilities]
                  observations: *recent
              change_points:
                summary: When the state changed, with an interval
                value:
                  include: [change_points]
                  observations: *flows
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The state of each year, as CSV
                x-parameters: {fields: {index: year, format: csv}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {index: year, format: csv}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: The segments of each record, as BED
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna, fields: {format: bed}}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: A path for each sequence.
          headers:
            X-Warning: {$ref: "#/components/headers/Warning"}
            X-Log-Probability:
              description: With an array of Viterbi states, the sum of the sequences' `log_probability`.
              schema: {type: number, format: double}
            X-Accuracy:
              description: With CSV or BED, the accuracy on any labelled rows.
              schema: {type: number, format: double}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decoding"}
            text/csv:
              schema: {type: string, description: "A line for each row or, with `include=segments` or `include=change_points`, for each of those."}
            application/x-npy:
              schema: {type: string, format: binary, description: "The state of each row as int32 or, with `include=probabilities`, the posteriors as float64, rows × states."}
            text/plain:
              schema: {type: string, description: "BED: the record, start, end and state of each segment."}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/filter:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: filter
      tags: [models]
      summary: Track the state from the rows so far
      description: A sequence that the model finds impossible is refused with a 422, which names the row where it becomes so.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FilterRequest"}
            examples:
              stream:
                summary: The first chunk of a stream
                description: To go on, send the next rows together with the `continuation` from the reply.
                value:
                  observations: *recent
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The state probabilities year by year, as CSV
                x-parameters: {fields: {index: year, format: csv}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {index: year, format: csv}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: The state probabilities base by base
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: For each sequence, the probability of each state at each row, and a `continuation` to send with its next rows.
          headers:
            X-Warning: {$ref: "#/components/headers/Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Filtering"}
            text/csv:
              schema: {type: string, description: "A line for each row."}
            application/x-npy:
              schema: {type: string, format: binary, description: "The filtered probabilities as float64, rows × states. `include=tail_probabilities` adds those as a last column."}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/forecast:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: forecast
      tags: [models]
      summary: Predict states and observations after the last row
      description: A sequence that the model finds impossible is refused with a 422, which names the row where it becomes so.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ForecastRequest"}
            examples:
              ahead:
                summary: The next three years
                value:
                  horizon: 3
                  observations: *recent
              quantiles:
                summary: An 80% band that includes the errors of the parameters
                value:
                  horizon: 3
                  quantiles: [0.1, 0.5, 0.9]
                  include: [uncertainty]
                  observations: *flows
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The three years after the table ends
                x-parameters: {fields: {horizon: "3", index: year}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {horizon: "3", index: year}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: The next base of each record
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna, fields: {horizon: "1"}}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: The steps ahead of each sequence.
          headers:
            X-Warning: {$ref: "#/components/headers/Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Forecast"}
            text/csv:
              schema: {type: string, description: "A line for each step of each sequence."}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/sample:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: sample
      tags: [models]
      summary: Draw sequences from a model
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SampleRequest"}
            examples:
              one:
                summary: One sequence of ten rows
                value: {length: 10, seed: 1}
              several:
                summary: Two sequences, as CSV
                value: {lengths: [5, 8], format: csv}
      responses:
        "200":
          description: The sequences and their hidden states.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Sample"}
            text/csv:
              schema: {type: string, description: "A line for each row, with its cells and its state."}
            application/x-npy:
              schema: {type: string, format: binary, description: "Float64, rows × (columns + 1): each row's cells and then its state. A symbol is its position in the model's `symbols`."}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/diagnose:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: diagnose
      tags: [models]
      summary: Check how well a model describes sequences
      description: A sequence that the model finds impossible is refused with a 422, which names the row where it becomes so.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DiagnoseRequest"}
            examples:
              checks:
                summary: Check a model on the data that it was fitted to
                value:
                  observations: *flows
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: Check a model on a table, and list the residuals
                x-parameters: {fields: {include: pseudo_residuals}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {include: pseudo_residuals}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: Check a model on its own records
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: The checks and their warnings.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Diagnostics"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/uncertainty:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: getUncertainty
      tags: [models]
      summary: Give standard errors and intervals, from the observed information
      description: Send the data that the model was fitted to. The errors come from the curvature of the likelihood at its maximum, so the reply has the warning `not_at_maximum` if the model is not at one.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/UncertaintyRequest"}
            examples:
              intervals:
                summary: 90% intervals for each parameter
                value:
                  confidence: 0.9
                  observations: *flows
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: Intervals from the table that a model was fitted to
                description: It needs `nile-table`, which the CSV example of `POST /fit` stores.
                x-parameters: {id: nile-table}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                description: It needs `nile-table`, which the CSV example of `POST /fit` stores.
                x-parameters: {id: nile-table}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: Intervals from the records that a model was fitted to
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: The standard errors and the intervals.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Uncertainty"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/update:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: update
      tags: [models]
      summary: Make a new model from this one and a batch of new data
      description: |
        Adjusts the parameters to the new data by one step of online EM, which needs none of the earlier data, and stores the result as a
        new model. The old model does not change. It must have `evidence`, as every fitted model has.
        The new model can keep the old one's name only if that is the name's newest version; otherwise the call fails with 409 `model_superseded`.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/UpdateRequest"}
            examples:
              batch:
                summary: Learn from five more rows, and keep the old model
                description: The rows are made up. Without `name`, the new model would become the newest version of `nile`.
                value:
                  name: nile-updated
                  forgetting: 0.1
                  observations: [820, 905, 760, 880, 1010]
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: Learn from a table
                x-parameters: {fields: {name: nile-updated}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {name: nile-updated}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: Learn from more records
                description: It needs `dna`, which the FASTA example of `POST /fit` stores.
                x-parameters: {id: dna, fields: {name: dna-updated}}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "201":
          description: The new model as stored.
          headers:
            Location:
              required: true
              description: The new model's address.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredModel"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/marginals:
    parameters:
      - $ref: "#/components/parameters/Reference"
    get:
      operationId: getMarginals
      tags: [models]
      summary: Give each state's mean and standard deviation in each column, whatever the family
      responses:
        "200":
          description: An entry for each column.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Marginals"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/densities:
    parameters:
      - $ref: "#/components/parameters/Reference"
    get:
      operationId: getDensities
      tags: [models]
      summary: Give each state's density curve in a column of numbers, for a plot
      parameters:
        - {name: column, in: query, description: "Its position among the model's columns.", schema: {type: integer, minimum: 0, default: 0}}
        - {name: from, in: query, description: "The least value. By default, where the states' curves begin.", schema: {type: number, format: double}}
        - {name: to, in: query, description: "The greatest value. By default, where the states' curves end.", schema: {type: number, format: double}}
      responses:
        "200":
          description: The curves.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Densities"}
        default: {$ref: "#/components/responses/Refusal"}
  /models/{id}/effects:
    parameters:
      - $ref: "#/components/parameters/Reference"
    post:
      operationId: getEffects
      tags: [models]
      summary: Show the transitions, the long-run shares and the states' means along a grid of one covariate
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/EffectsRequest"}
            examples:
              means:
                summary: The mean flow in three years
                description: It needs `nile-trend`, which the first example of `POST /models` stores.
                x-parameters: {id: nile-trend}
                value: {covariate: year, values: [1880, 1920, 1960]}
              transitions:
                summary: Transitions along a range of temperatures, with intervals
                description: It needs `insects`, which the example of `POST /fit` with a covariate stores.
                x-parameters: {id: insects}
                value: {covariate: temperature, n_points: 5, include: [uncertainty]}
      responses:
        "200":
          description: An entry for each point of the grid.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Effects"}
        default: {$ref: "#/components/responses/Refusal"}
  /families:
    get:
      operationId: listFamilies
      tags: [models]
      summary: List the emission families, with the options and parameters of each
      security: []
      responses:
        "200":
          description: Every `emission_type` but `mixed`, which gives each column one of these.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FamilyList"}
        default: {$ref: "#/components/responses/Refusal"}
  /compare:
    post:
      operationId: compare
      tags: [models]
      summary: Rank models, and classify sequences
      description: |
        Every model is scored on the same cells, which are those that all can score. Models whose columns or transforms differ are
        refused as `incomparable_models`. So is a continuous family beside one of counts or symbols, since a density cannot be compared with a probability.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CompareRequest"}
            examples:
              rank:
                summary: Did the Nile drop at once, or fall steadily?
                description: It needs the models that the first examples of `POST /fit` and `POST /models` store.
                value:
                  models: [nile, nile-trend]
                  observations: *flows
                  covariates:
                    year: [1871, 1872, 1873, 1874, 1875, 1876, 1877, 1878, 1879, 1880, 1881, 1882, 1883, 1884, 1885, 1886, 1887, 1888,
                      1889, 1890, 1891, 1892, 1893, 1894, 1895, 1896, 1897, 1898, 1899, 1900, 1901, 1902, 1903, 1904, 1905, 1906,
                      1907, 1908, 1909, 1910, 1911, 1912, 1913, 1914, 1915, 1916, 1917, 1918, 1919, 1920, 1921, 1922, 1923, 1924,
                      1925, 1926, 1927, 1928, 1929, 1930, 1931, 1932, 1933, 1934, 1935, 1936, 1937, 1938, 1939, 1940, 1941, 1942,
                      1943, 1944, 1945, 1946, 1947, 1948, 1949, 1950, 1951, 1952, 1953, 1954, 1955, 1956, 1957, 1958, 1959, 1960,
                      1961, 1962, 1963, 1964, 1965, 1966, 1967, 1968, 1969, 1970]
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: Rank two models on a table
                x-parameters: {fields: {models: "nile,nile-trend"}}
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                x-parameters: {fields: {models: "nile,nile-trend"}}
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: The likelier model for each record
                description: It needs `dna` from the FASTA example of `POST /fit`, and `gc-content` from `POST /models`.
                x-parameters: {fields: {models: "dna,gc-content", format: csv}}
                value: *fasta
          application/x-npy:
            schema: {$ref: "#/components/schemas/NPY"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/ArrayForm"}
      responses:
        "200":
          description: The models' scores and ranks, and each sequence's likeliest model.
          headers:
            X-Warning: {$ref: "#/components/headers/Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelComparison"}
            text/csv:
              schema: {type: string, description: "A line for each sequence, with its likeliest model."}
        default: {$ref: "#/components/responses/Refusal"}
  /tables:
    post:
      operationId: describeTable
      tags: [files]
      summary: Show how a file is read
      description: Reads a file as any other call would, and keeps nothing. The query has the fields of `FileOptions` and of `TableRequest`.
      parameters:
        - $ref: "#/components/parameters/Fields"
      requestBody:
        required: true
        content:
          text/csv:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The columns of a table, and a suggested fit
                value: *csv
          text/tab-separated-values:
            schema: {$ref: "#/components/schemas/CSV"}
            examples:
              table:
                summary: The same table with tabs
                value: *tsv
          text/x-fasta:
            schema: {$ref: "#/components/schemas/FASTA"}
            examples:
              dna:
                summary: The records of a FASTA file
                value: *fasta
      responses:
        "200":
          description: What the file holds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Table"}
        default: {$ref: "#/components/responses/Refusal"}
  /healthz:
    get:
      operationId: health
      tags: [operations]
      summary: Liveness
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Refusal"}
  /readyz:
    get:
      operationId: ready
      tags: [operations]
      summary: Readiness; 503 while the service takes no jobs
      security: []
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
        default: {$ref: "#/components/responses/Refusal"}
  /openapi.yaml:
    get:
      operationId: specification
      tags: [operations]
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema: {type: object}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: The secret of a key from `--api-keys`. A key sees only its own jobs and models.
  parameters:
    ID:
      name: id
      in: path
      required: true
      description: A job's id, which is `id` in the reply to `POST /fit`.
      schema: {type: string, format: uuid}
    Reference:
      name: id
      in: path
      required: true
      description: A model's id, which is `result.model_id` in the reply to a fit, or a percent-encoded name, which means the newest model of that name. In Go, a `uuid.UUID` or a string.
      example: nile
      schema: {type: string, x-go-type: any}
    Fields:
      name: fields
      in: query
      description: |
        Leave this empty beside a JSON body. A CSV, FASTA or `.npy` body holds only the data, so the request's other fields, and those of
        `FileOptions`, go in the query, each as a parameter of its own name. Write a list as one CSV record, and an object as JSON.
      example: {}
      style: form
      explode: true
      schema: {type: object, additionalProperties: {type: string}}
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
  headers:
    Warning:
      description: A reply in CSV or BED has no place for warnings, so it has this header once for each, holding the warning's code.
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
        or row: the chain takes its step there, but nothing is observed. A multinomial row must have all of its counts or none. A mixed row has numbers and symbols side by side.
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
    NPY:
      description: |
        One sequence as `numpy.save` writes it, of shape T or T×D: floats of up to 64 bits, integers within ±2^53 or
        booleans, in either byte order and in C or Fortran order. NaN is missing. In a discrete column the integers
        are the symbols.
      type: string
      format: binary
    ArrayForm:
      description: A `.npy` array together with the rest of a request, for when that does not fit in the query. The parts must come in this order.
      type: object
      additionalProperties: false
      required: [observations]
      properties:
        layout: {$ref: "#/components/schemas/ArrayLayout"}
        request: {type: object, description: "The call's JSON request, without observations."}
        observations: {$ref: "#/components/schemas/NPY"}
    ArrayLayout:
      description: What the `.npy` format cannot say of an array.
      type: object
      additionalProperties: false
      properties:
        lengths: {type: array, items: {type: integer, minimum: 1}, description: "The number of rows in each sequence, which lie end to end in the array. By default the array is one sequence."}
        names: {type: array, items: {$ref: "#/components/schemas/SequenceName"}, description: "A name for each sequence."}
        columns: {type: array, items: {type: string}, description: "A name for each column, which a fitted model remembers. In a call on a model they must be the model's own, in its order."}
        symbols: {type: array, items: {type: array, items: {type: string}}, description: "A list for each column. If it is not empty, the column's cells are positions in that list, and stand for its texts."}
    CSV:
      description: A table with commas, semicolons, tabs, bars or spaces between its cells, or one line of values. See `FileOptions`.
      type: string
    FASTA:
      description: Records, each a sequence of symbols in either case. X is missing. In nucleotide data, N and the other ambiguity codes are missing.
      type: string
    FileOptions:
      description: |
        Query parameters that say how to read a CSV or FASTA body. None is needed unless a refusal names it.
        `columns`, `index`, `group`, `labels`, `missing`, `order`, `time_step` and `blank_lines` default to what the model remembers; an empty value clears that.
      type: object
      additionalProperties: false
      properties:
        columns: {type: array, items: {type: string}, description: "Header names in any letter case, or positions from 0. By default, all that hold data."}
        index: {type: string, description: "The column whose values label the rows and, if they are times or numbers, order them. Several, as in `Date,Time`, are joined with spaces."}
        group: {type: string, description: "The column whose values group the rows into sequences."}
        labels: {type: string, description: "The column of known states, which is never data. A value with a comma, or in brackets, is instead the list of `Labels`."}
        missing: {type: array, items: {type: string}, description: "Further marks of a missing cell. A number matches by value."}
        order: {type: string, description: "`time`, the default, puts each sequence's rows in time order. `file` keeps the file's order, and reads the rows as one series with no gaps in time unless `group` or `time_step` says otherwise."}
        time_step: {type: string, description: "The time from one row to the next, by which skipped times are found and read as missing rows: a duration (`30s`, `5min`, `1h`, `1d`, `1w`, `1mo`, `1q`, `1y`), a number for times that are numbers, or `none`. With a step, weekends and closed hours count as skipped too."}
        date_order: {type: string, description: "`dmy`, `mdy` or `ymd`, for dates such as 01/02/03. By default the whole column settles it."}
        blank_lines: {type: string, description: "With the value `separate`, an empty line ends one sequence and begins the next."}
        delimiter: {type: string, description: "`comma`, `semicolon`, `tab`, `bar`, `space` or the character itself; `none` for one column."}
        decimal: {type: string, description: "`point`, `comma` or the character itself."}
        header: {type: boolean, description: "Whether the table's first line names its columns."}
        skip: {type: integer, minimum: 0, description: "Lines above the table."}
        skip_footer: {type: integer, minimum: 0, description: "Lines below the table, not counting empty ones at the end."}
        encoding: {type: string, description: "Such as `windows-1252`. By default the content type's `charset`, or UTF-8. A byte-order mark overrides it."}
        residues: {$ref: "#/components/schemas/Residues"}
    Residues:
      description: What a FASTA file holds, which decides whether N is missing.
      type: string
      enum: [nucleotide, protein]
    Transform:
      description: |
        Applied to every column of numbers. `diff` and `log_return` make each sequence's first row missing, unless a continuation
        has the row before it. `movement` turns two columns of positions into the step to the next row and the turn before that step,
        in radians and positive to the left. `movement_lon_lat` does so for longitude and latitude, in kilometres, and so does
        `movement` if a table's headers name those. A model remembers the transform of its fit, and applies it to CSV bodies. With JSON or
        `.npy` such a model needs this field: its own transform for raw values, or `none` for transformed ones.
      type: string
      enum: [none, log, diff, log_return, movement, movement_lon_lat]
    UnknownSymbols:
      description: What becomes of a symbol that is not in the alphabet. By default it is what the model remembers, or else `refuse`.
      type: string
      enum: [refuse, missing]
    Name:
      description: |
        What the model is called, which can stand for its id. In a service with keys, each key has its own names. A name is up to 200 bytes of UTF-8 with no control characters, not shaped like a UUID,
        and not `.` or `..`. Letter case matters. A model that is stored under a name becomes its newest version.
      type: string
      maxLength: 200
    Tags:
      description: Free-form texts by which to list models, each of up to 200 bytes with no control characters.
      type: array
      maxItems: 32
      items: {type: string, minLength: 1, maxLength: 200}
      x-go-type-skip-optional-pointer: true
      x-omitempty: false
      x-omitzero: true
    ModelInput:
      description: How the model's data was read, and so how a file is read for it.
      type: object
      additionalProperties: false
      properties:
        columns: {type: array, items: {type: string}, description: "In the model's order."}
        index: {type: string, description: "The column or columns that label the rows, if a file has them."}
        group: {type: string, description: "The column that groups the rows into sequences, if a file has it."}
        labels: {type: string, description: "The column of known states, if a file has it."}
        missing: {type: array, items: {type: string}}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        order: {type: string, description: "`file`, if the rows keep the file's order and are not sorted by time."}
        time_step: {type: string, description: "The step that the data had, or `none` if it had no even one."}
        closed_days: {type: array, items: {type: string}, description: "The days of the week on which no row is due, such as `sunday`."}
        open_hours: {type: array, items: {type: string}, description: "The local times of each session's first and last rows, such as `09:30-15:55`. Absent if rows are due round the clock."}
        date_order: {type: string, description: "The order of day, month and year, which is used if a file's own dates are ambiguous."}
        blank_lines: {type: string}
    TableRequest:
      description: Query parameters of `/tables`, beside those of `FileOptions`.
      type: object
      additionalProperties: false
      properties:
        emission_type: {$ref: "#/components/schemas/EmissionType", description: "`discrete` reads symbols, and any other numbers. By default, symbols only if no chosen column holds numbers."}
        column_types: {$ref: "#/components/schemas/ColumnTypes"}
        transform: {$ref: "#/components/schemas/Transform"}
        transition_covariates: {$ref: "#/components/schemas/Terms", description: "As in a fit. Their columns are not data."}
        emission_covariates: {$ref: "#/components/schemas/Terms", description: "Likewise."}
        include: {type: array, items: {$ref: "#/components/schemas/TableInclude"}}
    Suggestion:
      description: The fields of a fit that suit the chosen columns, after any transform. Absent if no column holds data.
      type: object
      additionalProperties: false
      required: [emission_type]
      properties:
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        column_types: {$ref: "#/components/schemas/ColumnTypes"}
        columns: {type: array, items: {type: string}, description: "The columns of a table to fit: those that the request named, or else the default ones, less any that are constant or only number blocks of rows."}
        index: {type: string, description: "The column or columns of dates and times that can label the rows, if there are any."}
        group: {type: string, x-go-type-skip-optional-pointer: true, description: "A column of ids that come in blocks, if the rows have no times and nothing else has split them."}
        positions: {type: array, items: {type: string}, x-go-type-skip-optional-pointer: true, description: "The two columns whose headers name coordinates, east first, if there are such."}
        excluded_types:
          description: For each of `columns`, the families that cannot take its cells. One stray value excludes none, since it may mark missing cells. Absent with a transform.
          type: object
          additionalProperties: {type: array, items: {$ref: "#/components/schemas/EmissionType"}}
          x-go-type-skip-optional-pointer: true
    TableInclude:
      type: string
      enum: [values]
    TableTime:
      description: How the rows were placed in time. Absent if they kept the file's order.
      type: object
      additionalProperties: false
      required: [columns, n_rows_added]
      properties:
        columns: {type: array, items: {type: integer}, description: "The positions of the columns that give the time, with the largest unit first, as in year, month, day."}
        date_order: {type: string}
        time_step: {type: string, description: "`none` if the times lie on no even grid."}
        closed_days: {type: array, items: {type: string}, description: "The days of the week on which no row is due, such as `sunday`."}
        open_hours: {type: array, items: {type: string}, description: "The local times of each session's first and last rows, such as `09:30-15:55`. Absent if rows are due round the clock."}
        n_rows_added: {type: integer, description: "How many missing rows were added where the times skip a step. No `n_rows` counts them, and no reply lists them."}
    Table:
      description: Without `include=values`, a cell that is not a number is counted and not refused, so that columns can be chosen first.
      type: object
      additionalProperties: false
      required: [n_rows, columns, chosen, symbolic, sequences]
      properties:
        dialect: {$ref: "#/components/schemas/FileOptions", description: "How the file is written, as the options that would say so: `delimiter`, `decimal`, `header` and `skip`, or `residues`."}
        n_rows: {type: integer}
        columns: {type: array, items: {$ref: "#/components/schemas/TableColumn"}, description: "All of the file's, in its order. FASTA has one."}
        chosen: {type: array, items: {type: integer}, description: "The positions of the columns that are read as data, in that order."}
        time: {$ref: "#/components/schemas/TableTime"}
        symbolic: {type: boolean, description: "Whether the chosen columns are read as symbols."}
        suggested: {$ref: "#/components/schemas/Suggestion"}
        sequences: {type: array, items: {$ref: "#/components/schemas/TableSequence"}}
        warnings: {$ref: "#/components/schemas/FileWarnings"}
    TableColumn:
      type: object
      additionalProperties: false
      required: [name, kind, n_missing, n_unreadable, default]
      properties:
        name: {type: string, description: "The name to give in `columns`, `index` or `group`: its header, or its position if that is absent or repeated."}
        kind: {$ref: "#/components/schemas/ColumnKind"}
        n_missing: {type: integer}
        n_unreadable: {type: integer, description: "Cells of a number or count column that are not numbers."}
        default: {type: boolean, description: "Whether it is read as data when `columns` is not given."}
    ColumnKind:
      description: A `count` holds only whole numbers from 0. A `date` may be a time, and an `id` a row counter.
      type: string
      enum: [number, count, symbol, date, id, empty]
    TableSequence:
      type: object
      additionalProperties: false
      required: [n_rows]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        n_rows: {type: integer}
        observations: {$ref: "#/components/schemas/Observations", description: "If `values` are included: the chosen columns, transformed. A flat list for one column, else a list of rows."}
        labels: {type: array, items: {type: string}, description: "If `values` are included and there is an `index`: its cell in each row."}
        positions: {type: array, items: {type: integer}, description: "If `values` are included and rows were reordered or added: each row's place in time order, from 0, counting the missing rows that were added for skipped times."}
    SequenceName:
      description: The value of the `group` column, or the first word of a FASTA record's header.
      type: string
    FileWarnings:
      x-go-type-skip-optional-pointer: true
      description: What was assumed in reading the data. Absent if nothing was.
      type: array
      items: {$ref: "#/components/schemas/Warning"}
    Sequences:
      x-go-type-skip-optional-pointer: true
      description: Independent sequences with the same columns. Give either this or `observations`.
      type: array
      minItems: 1
      items: {$ref: "#/components/schemas/Observations"}
    Symbols:
      x-go-type-skip-optional-pointer: true
      description: |
        An alphabet. A symbol is identified by its text, and `1`, `"1"` and `1.0` are the same. Replies use numbers
        when every symbol is an integer.
      type: array
      items: {type: [string, number]}
    Covariates:
      description: |
        For each name, a list with an entry for each row or, with `sequences`, a list of those. The entries are all numbers, all text
        or all booleans. In a table, covariates are columns instead.
      type: object
      additionalProperties: {type: array, items: {}}
      x-go-type: map[string]any
      x-go-type-skip-optional-pointer: true
    Terms:
      description: |
        Each term is a covariate `x`, a power `x^2`, a product `x:y`, `cycle(x/24)`, which is the cosine and sine of 2πx/24, or `factor(x)`, which takes numbers as
        categories. A covariate of text has a slope for each value but the first. A name that has `:`, `^` or brackets goes in backticks.
      type: array
      items: {type: string}
      x-go-type-skip-optional-pointer: true
    EmissionCovariates:
      description: |
        The regression of each state's mean or location on covariates: by identity for Gaussian and Student-t, by log for counts and
        positive values, and by logit for shares and 0/1. The model's `emission` gives the parameters where each covariate has its `typical` value. In `initial_params`,
        only `slopes` is needed; with `variables`, the fit keeps those typical values.
      type: object
      additionalProperties: false
      required: [slopes]
      properties:
        terms: {$ref: "#/components/schemas/Terms"}
        variables: {type: array, items: {$ref: "#/components/schemas/Variable"}, x-go-type-skip-optional-pointer: true}
        columns: {type: array, items: {type: integer}, x-go-type-skip-optional-pointer: true, description: "The positions of the mixed columns that are regressed, ascending, if not all are."}
        features: {type: array, items: {type: string}, x-go-type-skip-optional-pointer: true, description: "The name of each quantity that has a slope. The terms determine them."}
        intercepts: {type: array, items: {type: array, items: {type: [number, "null"], format: double, x-go-type: "*float64"}}, x-go-type: "[][]*float64", x-go-type-skip-optional-pointer: true, description: "State × regressed column: the linear predictor where every feature is 0, or null if it is infinite. It follows from the rest."}
        slopes: {type: array, items: {$ref: "#/components/schemas/Matrix"}, description: "State × regressed column × feature, in the covariates' own units."}
    Variable:
      description: What a model remembers of a covariate.
      type: object
      additionalProperties: false
      required: [name, typical]
      properties:
        name: {type: string}
        typical: {type: [number, string], x-go-type: any, description: "The value at which the model's other parameters are stated. It is the mean in the training data, or the median if outliers dominate the mean. For text it is the commonest value."}
        values: {type: array, items: {type: string}, x-go-type-skip-optional-pointer: true, description: "The values of a covariate of text. The first is the reference, and has no slope."}
        min: {type: number, format: double, description: "The least value of a numeric covariate in the training data."}
        max: {type: number, format: double}
        step: {type: number, format: double, description: "Present if the covariate rose by this much at every row, apart from where a cycle began again. Forecasts and samples then continue it without being given its values."}
        time: {type: boolean, description: "Whether the covariate is a table's dates and times, counted as days since 1970 by the local clock."}
    TransitionCovariates:
      description: |
        How the transition probabilities depend on covariates. The moves out of each state follow a multinomial logit, with staying as the reference.
        The model's `transition` gives the probabilities where each covariate has its `typical` value. An import needs `terms`, `variables` and `slopes`, and is refused if `features` or `intercepts` disagree with them.
      type: object
      additionalProperties: false
      required: [slopes]
      properties:
        terms: {$ref: "#/components/schemas/Terms"}
        variables: {type: array, items: {$ref: "#/components/schemas/Variable"}, x-go-type-skip-optional-pointer: true}
        features: {type: array, items: {type: string}, x-go-type-skip-optional-pointer: true, description: "The names of the F features."}
        slopes:
          description: K×K×F, by the state that is left, the state that is entered and the feature, in the covariates' own units. Staying has 0.
          type: array
          items: {type: array, items: {type: array, items: {type: number, format: double}}}
        intercepts:
          description: K×K log-odds against staying, where every feature is 0. An impossible move has null.
          type: array
          items: {type: array, items: {type: [number, "null"], format: double}}
          x-go-type-skip-optional-pointer: true
    StateNames:
      x-go-type-skip-optional-pointer: true
      description: A name for each state. States may share one, and their segments then merge.
      type: array
      items: {type: string, minLength: 1, maxLength: 200}
    StateRange:
      description: The numbers of states to compare, as a list or as a span that includes both ends.
      anyOf:
        - {type: array, minItems: 1, items: {type: integer, minimum: 1}}
        - type: object
          additionalProperties: false
          required: [min, max]
          properties:
            min: {type: integer, minimum: 1}
            max: {type: integer, minimum: 1}
    Labels:
      x-go-type-skip-optional-pointer: true
      description: |
        The known state of each row: its number, its name, or `null`. With `observations` this is one list; with
        `sequences`, a list for each, or `null` for one that has no labels. A file may have one list for all its rows.
      type: array
      items:
        anyOf:
          - type: [integer, string, "null"]
          - {type: array, items: {type: [integer, string, "null"]}}
    Criterion:
      description: What the number of states is chosen by. `held_out` needs validation data.
      type: string
      enum: [bic, aic, aicc, held_out]
      default: bic
    OrderBy:
      description: What the fitted states are numbered by, ascending. `state_names` apply in that order.
      type: string
      enum: [mean, variance]
    StartType:
      description: "`estimated`, the default, makes the start vector a parameter. `stationary` makes it the stationary distribution of the transitions."
      type: string
      enum: [estimated, stationary]
    Topology:
      description: Which moves between states are allowed. An ergodic chain allows all. A left-to-right chain begins in state 0, and stays or moves to the next state, or with skips to any later one.
      type: string
      enum: [ergodic, left_to_right, left_to_right_skips]
      default: ergodic
    Pseudocounts:
      description: Imaginary counts that smooth the estimates. Each is added to every expected count in its part of the model.
      type: object
      additionalProperties: false
      properties:
        start: {type: number, format: double, minimum: 0}
        transition: {type: number, format: double, minimum: 0}
        emission: {type: number, format: double, minimum: 0, description: "Discrete and multinomial only."}
    EmissionType:
      type: string
      enum: [gaussian, student_t, gamma, weibull, log_normal, beta, von_mises, wrapped_cauchy, discrete, bernoulli, poisson, negative_binomial, zero_inflated_poisson, zero_inflated_negative_binomial, multinomial, mixed]
    FamilyList:
      type: object
      additionalProperties: false
      required: [families, conflicts, min_states]
      properties:
        conflicts: {type: array, items: {type: array, items: {type: string}}, description: "Pairs of the families' `options`, `dwell` and `transition_covariates` of which at least one must be at its default."}
        min_states: {type: object, additionalProperties: {type: integer}, description: "The fewest states that some of those fields need, unless they are at their defaults."}
        families: {type: array, items: {$ref: "#/components/schemas/Family"}}
    Family:
      type: object
      additionalProperties: false
      required: [emission_type, title, suits, support, continuous, categorical, options, covariance_types, transforms, movement, min_columns, parameters]
      properties:
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        title: {type: string}
        suits: {type: string, description: The kind of data that it is for.}
        support: {type: string, description: "A name for the values that it takes, such as `real` or `count`."}
        options: {type: array, items: {type: string}, description: "Which of `covariance_type`, `n_components`, `ar_order` and `emission_covariates` it takes, and `column_types` if it may be listed there."}
        continuous: {type: boolean, description: "Whether it has a density, where other families have probabilities."}
        categorical: {type: boolean, description: "Whether each state has a probability for each category, and so no mean or density curve."}
        covariance_types: {type: array, items: {$ref: "#/components/schemas/CovarianceType"}, description: "Those that it takes, the default first."}
        transforms: {type: array, items: {$ref: "#/components/schemas/Transform"}, description: "The transforms whose results it can describe."}
        movement: {type: array, items: {type: string}, description: "Which of a movement transform's columns, `step` and `turn`, it can describe among mixed columns."}
        min_columns: {type: integer, description: "The fewest columns that a fit of it takes."}
        max_columns: {type: integer, description: "The most columns, if the family has a limit of its own."}
        parameters: {type: array, items: {$ref: "#/components/schemas/FamilyParameter"}, description: "Its fields in a model's `emission`, without components or lags."}
    FamilyParameter:
      type: object
      additionalProperties: false
      required: [name, domain]
      properties:
        name: {type: string}
        domain: {type: string, description: "The values that it takes, such as `real`, `positive` or `probabilities`."}
    Marginals:
      type: object
      additionalProperties: false
      required: [columns, long_run]
      properties:
        columns: {type: array, items: {$ref: "#/components/schemas/Marginal"}}
        long_run: {$ref: "#/components/schemas/Vector", description: "The share of rows in each state in the long run, at the typical values of any covariates."}
    Marginal:
      description: |
        One column, with an entry for each state. A number is null if it is infinite or undefined, as in a categorical column.
        In an autoregression they describe the next row, given that the rows before it were at the level to which the state tends.
      type: object
      additionalProperties: false
      required: [means, standard_deviations]
      properties:
        means: {type: array, items: {type: [number, "null"], format: double}}
        standard_deviations: {type: array, items: {type: [number, "null"], format: double}}
    Densities:
      type: object
      additionalProperties: false
      required: [x, densities]
      properties:
        x: {$ref: "#/components/schemas/Vector", description: "Ascending, and closer together where a state is narrow. Integers, unless the family is continuous."}
        densities: {$ref: "#/components/schemas/Matrix", description: "For each state, its density at each of `x`, or the probability of that integer."}
    EffectsRequest:
      description: The grid is `values`, or evenly spaced numbers. By default it is all the values of text, or 50 numbers over the range of the training data or, if that is less, one period of a cycle.
      type: object
      additionalProperties: false
      properties:
        covariate: {type: string, description: "The one to vary. Required unless the model has only one."}
        values: {type: array, items: {type: [number, string, boolean], x-go-type: any}, maxItems: 10000, x-go-type-skip-optional-pointer: true}
        from: {type: number, format: double}
        to: {type: number, format: double}
        n_points: {type: integer, minimum: 2, maximum: 10000, default: 50}
        held: {$ref: "#/components/schemas/CovariateValues", description: "Where to hold other covariates. By default each has its typical value."}
        include: {type: array, items: {$ref: "#/components/schemas/UncertaintyInclude"}, description: "Needs a model whose fit included `uncertainty`."}
        confidence: {$ref: "#/components/schemas/Confidence"}
    CovariateValues:
      type: object
      additionalProperties: {type: [number, string, boolean]}
      x-go-type: map[string]any
      x-go-type-skip-optional-pointer: true
    Effects:
      type: object
      additionalProperties: false
      required: [covariate, values, held, transition, long_run, means]
      properties:
        covariate: {type: string}
        values: {type: array, items: {type: [number, string], x-go-type: any}, description: "The points of the grid."}
        held: {$ref: "#/components/schemas/CovariateValues", description: "The other covariates."}
        uncertainty: {$ref: "#/components/schemas/EffectsUncertainty"}
        transition: {type: array, items: {$ref: "#/components/schemas/Matrix"}, description: "Points × from × to."}
        long_run: {$ref: "#/components/schemas/Matrix", description: "Points × states: the share of rows in each, if the covariates stayed at that point."}
        means:
          description: Points × states × columns; null for a column of symbols. That of an autoregression is the level at which the state would rest.
          type: array
          items: {type: array, items: {type: array, items: {type: [number, "null"], format: double}}}
    ColumnTypes:
      x-go-type-skip-optional-pointer: true
      description: Mixed only, and required there. The family of each column, which is neither `multinomial` nor `mixed`.
      type: array
      minItems: 1
      items: {$ref: "#/components/schemas/EmissionType"}
    DwellLaw:
      description: The distribution of the length of a stay in a state. `negative_binomial` makes the model semi-Markov.
      type: string
      enum: [geometric, negative_binomial]
      default: geometric
    DwellTimes:
      description: |
        Makes a model semi-Markov: a stay in a state lasts one row, plus a negative binomial number of further rows. `transition` then
        gives the probabilities of the next state once a stay ends, and has a zero diagonal.
      type: object
      additionalProperties: false
      required: [means, sizes]
      properties:
        means: {$ref: "#/components/schemas/Vector", description: "For each state, the mean rows of a stay; at least 1."}
        sizes: {type: array, items: {type: integer, minimum: 1, maximum: 64}, description: "The negative binomial's size for each state. 1 gives geometric stays, and a greater size gives stays of more even length."}
    Evidence:
      description: How much data the model was fitted to. It decides the state probabilities with which new sequences begin, and an update weighs new data against it.
      type: object
      additionalProperties: false
      required: [rows, sequences]
      properties:
        rows: {$ref: "#/components/schemas/Vector", description: "The expected number of training rows in each state."}
        sequences: {type: number, format: double, minimum: 0}
        checksum: {type: string, maxLength: 64, x-go-type-skip-optional-pointer: true, description: "An opaque checksum by which the training observations are recognised. Absent after an update."}
        fixed_start: {type: boolean, x-go-type-skip-optional-pointer: true, description: "The start vector was held, so all data begins from it and updates leave it alone."}
    CovarianceType:
      description: A `tied` covariance is a full one that all states share or, in a mixture, all components of a state.
      type: string
      enum: [full, diagonal, spherical, tied]
    Tensor:
      description: Nested lists of numbers, none of them ragged.
      type: array
      items:
        anyOf:
          - {type: number, format: double}
          - {type: array, items: {}}
    Vector:
      x-go-type-skip-optional-pointer: true
      type: array
      items: {type: number, format: double}
    Matrix:
      x-go-type-skip-optional-pointer: true
      type: array
      items: {$ref: "#/components/schemas/Vector"}
    Emission:
      description: The parameters of one family, for K states, D columns, M symbols or categories, C components and P lags.
      type: object
      additionalProperties: false
      properties:
        covariance_type: {$ref: "#/components/schemas/CovarianceType"}
        symbols: {$ref: "#/components/schemas/Symbols"}
        n_components: {type: integer, minimum: 1, maximum: 64, description: "Gaussian: C, in a mixture."}
        ar_order: {type: integer, minimum: 0, maximum: 24, description: "Gaussian, discrete: P, the earlier rows that each depends on."}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}, description: "Mixed, in place of all other fields."}
        means: {$ref: "#/components/schemas/Tensor", description: "Gaussian, Student-t, gamma, beta, negative binomial: K×D. Angles: K×D mean directions, in radians. A mixture: K×C×D."}
        covariances:
          $ref: "#/components/schemas/Tensor"
          description: "Gaussian: K×D×D (full), K×D (diagonal), K (spherical) or D×D (tied). A mixture: K×C×D×D, K×C×D, K×C or K×D×D."
        weights: {$ref: "#/components/schemas/Matrix", description: "A mixture: K×C."}
        intercepts: {$ref: "#/components/schemas/Matrix", description: "An autoregression, in place of `means`: K×D."}
        coefficients: {$ref: "#/components/schemas/Tensor", description: "An autoregression: K×D×P×D, by state, column, lag less 1 and lagged column."}
        scales: {$ref: "#/components/schemas/Tensor", description: "Student-t, in squared units: K×D×D (full) or K×D (diagonal). Weibull: K×D."}
        degrees_of_freedom: {$ref: "#/components/schemas/Tensor", description: "Student-t: K (full) or K×D (diagonal)."}
        probabilities: {$ref: "#/components/schemas/Tensor", description: "Discrete, multinomial: K×M. Discrete with `ar_order`: K×M^P×M, by state, context and symbol; the earliest symbol of a context varies slowest. Bernoulli: K×D, each that of a 1."}
        precisions: {$ref: "#/components/schemas/Matrix", description: "Beta: K×D; variance = mean·(1 − mean)/(1 + precision)."}
        concentrations: {$ref: "#/components/schemas/Matrix", description: "K×D. Von Mises: κ, from 0. Wrapped Cauchy: ρ, from 0 to under 1."}
        rates: {$ref: "#/components/schemas/Matrix", description: "Poisson: K×D."}
        sizes: {$ref: "#/components/schemas/Matrix", description: "Negative binomial: K×D; variance = mean + mean²/size."}
        shapes: {$ref: "#/components/schemas/Matrix", description: "Gamma: K×D; variance = mean²/shape. Weibull: K×D."}
        log_means: {$ref: "#/components/schemas/Matrix", description: "Log-normal: K×D, the mean of the value's logarithm."}
        log_standard_deviations: {$ref: "#/components/schemas/Matrix", description: "Log-normal: K×D, the standard deviation of the value's logarithm."}
        zero_probabilities: {$ref: "#/components/schemas/Matrix", description: "Gamma, Weibull, log-normal: K×D, the probability of an exact zero. Without it, or in a column where it is 0 in every state, a zero is refused."}
        zero_inflations: {$ref: "#/components/schemas/Matrix", description: "Zero-inflated counts, beside the fields of the plain family: K×D, the probability of a zero in place of a count."}
    Column:
      description: One of some mixed columns, with the fields that its family has for one column. Each is K×1, but for `probabilities`.
      type: object
      additionalProperties: false
      required: [emission_type]
      properties:
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        symbols: {$ref: "#/components/schemas/Symbols"}
        means: {$ref: "#/components/schemas/Matrix"}
        covariances: {$ref: "#/components/schemas/Matrix"}
        scales: {$ref: "#/components/schemas/Matrix"}
        degrees_of_freedom: {$ref: "#/components/schemas/Matrix"}
        probabilities: {$ref: "#/components/schemas/Matrix"}
        precisions: {$ref: "#/components/schemas/Matrix"}
        concentrations: {$ref: "#/components/schemas/Matrix"}
        rates: {$ref: "#/components/schemas/Matrix"}
        sizes: {$ref: "#/components/schemas/Matrix"}
        shapes: {$ref: "#/components/schemas/Matrix"}
        log_means: {$ref: "#/components/schemas/Matrix"}
        log_standard_deviations: {$ref: "#/components/schemas/Matrix"}
        zero_probabilities: {$ref: "#/components/schemas/Matrix"}
        zero_inflations: {$ref: "#/components/schemas/Matrix"}
    Model:
      description: |
        Any model that the service returns is valid input, and scores the same. A probability row that sums
        to within 0.01 of 1 is renormalised, with a warning; one further off is refused.
      type: object
      additionalProperties: false
      required: [emission_type, transition, emission]
      properties:
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        start: {$ref: "#/components/schemas/Vector", description: "In every reply. An import may leave it out only if `start_type` is `stationary`."}
        start_type: {$ref: "#/components/schemas/StartType"}
        transition: {$ref: "#/components/schemas/Matrix"}
        emission: {$ref: "#/components/schemas/Emission"}
        dwell: {$ref: "#/components/schemas/DwellTimes"}
        transition_covariates: {$ref: "#/components/schemas/TransitionCovariates"}
        emission_covariates: {$ref: "#/components/schemas/EmissionCovariates"}
        evidence: {$ref: "#/components/schemas/Evidence"}
        state_names: {$ref: "#/components/schemas/StateNames"}
        lifetime_seconds: {$ref: "#/components/schemas/Lifetime", description: "Only a request to `POST /models` has this; a reply never does."}
        name: {$ref: "#/components/schemas/Name", description: "Only a request to `POST /models` has this; a reply never does."}
        tags: {$ref: "#/components/schemas/Tags", description: "Only a request to `POST /models` has this; a reply never does."}
        input: {$ref: "#/components/schemas/ModelInput"}
    Lifetime:
      description: Seconds after which the model is deleted, from when it is made. Without it, the model stays until it is deleted.
      type: number
      format: double
      exclusiveMinimum: 0
      maximum: 3.0e+9
    InitialParams:
      description: |
        Where fitting starts, whole or in part. Zeros stay zero, and states that differ in their emissions or their fixed values keep their order.
        A model that the service returned is valid as it is. With its `emission_type`, it also supplies what the request leaves out of
        the specification, the states' names and the options of a file.
      type: object
      additionalProperties: false
      properties:
        reference: {type: string, description: "The id or name of a stored model, in place of all the other fields."}
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        start_type: {$ref: "#/components/schemas/StartType"}
        state_names: {$ref: "#/components/schemas/StateNames"}
        input: {$ref: "#/components/schemas/ModelInput"}
        evidence: {$ref: "#/components/schemas/Evidence", description: "Ignored."}
        start: {$ref: "#/components/schemas/Vector"}
        transition: {$ref: "#/components/schemas/Matrix"}
        emission: {$ref: "#/components/schemas/Emission"}
        emission_covariates: {$ref: "#/components/schemas/EmissionCovariates"}
        dwell: {$ref: "#/components/schemas/DwellTimes", description: "With `transition`, in a semi-Markov fit. Its sizes are kept."}
        transition_covariates: {$ref: "#/components/schemas/TransitionCovariates", description: "Only `slopes` is needed. With `terms` and `variables`, the fit keeps those typical values."}
    FitRequest:
      description: |
        Give `emission_type`, and `n_hidden_states`, `state_range` or both. A model in `align_to` or `initial_params` can supply
        them, and `labels` or `state_names` can set the number of states.
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        emission_type: {$ref: "#/components/schemas/EmissionType", x-go-type-skip-optional-pointer: true}
        n_hidden_states: {type: integer, minimum: 1, description: "The number of hidden states. With `state_range`, it is added to the range."}
        state_range: {$ref: "#/components/schemas/StateRange"}
        criterion: {$ref: "#/components/schemas/Criterion"}
        extend_range: {type: boolean, default: true, description: "Try further numbers of states if the best one is at an edge of `state_range`."}
        validation_fraction: {type: number, format: double, exclusiveMinimum: 0, exclusiveMaximum: 1, description: "The share of rows to hold out: the tail of one sequence, or whole sequences of many."}
        validation_observations: {$ref: "#/components/schemas/Observations", description: "One held-out sequence, in place of `validation_fraction`."}
        validation_sequences: {$ref: "#/components/schemas/Sequences", description: "Several held-out sequences, in place of `validation_fraction`."}
        validation_covariates: {$ref: "#/components/schemas/Covariates", description: "The covariates of the held-out rows."}
        lifetime_seconds: {$ref: "#/components/schemas/Lifetime"}
        name: {$ref: "#/components/schemas/Name"}
        tags: {$ref: "#/components/schemas/Tags"}
        per_group: {type: boolean, default: false, description: "Fit a model to each group of a table, or to each of `sequences`, up to 2,000. The job then has `groups` in place of `result`. A model is named after its group, or `NAME.GROUP` if there is a `name`."}
        refit: {type: boolean, default: false, description: "After validation, fit the chosen number of states again to all the data."}
        n_bootstrap: {type: integer, minimum: 1, maximum: 100000, description: "Draw this many data sets from the fitted model and refit each, which gives the intervals in `bootstrap`. 1,000 is usual."}
        n_test_samples: {type: integer, minimum: 1, maximum: 100000, description: "Test whether one more state fits better than chance would allow, on this many simulated data sets, which gives `likelihood_ratio_test`. 199 is usual. Not with `initial_params` or `labels`."}
        covariance_type: {$ref: "#/components/schemas/CovarianceType", description: "Gaussian, or Student-t with `full` or `diagonal`; `full` by default."}
        column_types: {$ref: "#/components/schemas/ColumnTypes"}
        n_components: {type: integer, minimum: 1, maximum: 64, default: 1, description: "Gaussian only: the components of a mixture in each state."}
        ar_order: {type: integer, minimum: 0, maximum: 24, default: 0, description: "Gaussian and discrete: how many earlier rows each row depends on, by regression for numbers. That many rows at the start of each sequence are taken as given, and are not scored."}
        dwell: {$ref: "#/components/schemas/DwellLaw"}
        transition_covariates: {$ref: "#/components/schemas/Terms", description: "The terms on which the transition probabilities depend, by a multinomial logit. A row's covariates govern the move into that row."}
        emission_covariates: {$ref: "#/components/schemas/Terms", description: "The terms on which each state's mean or location depends."}
        emission_covariate_columns: {type: array, items: {type: [integer, string], x-go-type: any}, x-go-type-skip-optional-pointer: true, description: "Mixed only: the columns that `emission_covariates` applies to, by their positions among the fitted columns, from 0, or their names in a file. By default all."}
        symbols: {$ref: "#/components/schemas/Symbols", description: "Discrete only; by default those in the data, sorted."}
        n_restarts:
          description: How many times EM is run from different starting points; the best run is kept. By default 10, or 1 if `initial_params` is a whole model.
          type: integer
          minimum: 1
        max_iterations: {type: integer, default: 500, description: The most updates in one restart.}
        convergence_tol:
          description: A restart stops when the log-likelihood changes by less than this. 0 runs exactly `max_iterations`.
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
        initial_params:
          description: Parameters, a stored model's id or name, or a reply that holds a `model`.
          anyOf:
            - {$ref: "#/components/schemas/InitialParams"}
            - {type: string}
            - {type: object, required: [model], properties: {model: {$ref: "#/components/schemas/Model"}}}
          x-go-type: InitialParams
        align_to:
          description: |
            A stored model's id or name. The new states are numbered and named to match its own, and it serves as one more starting point.
            It sets the default number of states and, if `emission_type` is left out, the default specification.
            It may be the request's own `name`, even before any model has that name.
            With `per_group`, each group is aligned to its own `ALIGN_TO.GROUP`, if that exists.
          type: string
        fixed:
          description: Parts, rows or single entries that are held at their initial values. A full covariance is fixed whole, for each state, and not entry by entry.
          type: array
          items: {type: string}
          examples: [[start, "transition[0]", "transition[1][0]", emission.covariances, "emission.means[1][0]"]]
        state_names: {$ref: "#/components/schemas/StateNames"}
        order_by: {$ref: "#/components/schemas/OrderBy"}
        order_by_column: {type: [integer, string], x-go-type-skip-optional-pointer: true, description: "The column that `order_by` looks at: its position among the fitted columns, from 0, or its name in a file. By default the first."}
        labels: {$ref: "#/components/schemas/Labels"}
        start_type: {$ref: "#/components/schemas/StartType"}
        topology: {$ref: "#/components/schemas/Topology"}
        pseudocounts: {$ref: "#/components/schemas/Pseudocounts"}
        stickiness: {type: number, format: double, minimum: 0, default: 0, description: "A further pseudocount on staying in a state, which favours longer stays."}
        accelerate: {type: boolean, default: true, description: "False gives textbook Baum-Welch updates, one an iteration."}
        seed: {type: integer, format: int64, default: 0, description: "The same request gives the same model, whatever the worker count."}
        include: {type: array, items: {$ref: "#/components/schemas/FitInclude"}}
        confidence: {$ref: "#/components/schemas/Confidence"}
    FitInclude:
      description: "`states` and `segments` are those of the Viterbi path through the fit's own data. `model` keeps a model of any size in the result. `uncertainty` adds standard errors and intervals."
      type: string
      enum: [states, segments, model, uncertainty]
    SequencePath:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        states: {type: array, items: {type: integer}, description: "If included, one for each row."}
        segments: {type: array, items: {$ref: "#/components/schemas/Segment"}, description: "If included, as from `/decode`."}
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
        groups: {type: array, items: {$ref: "#/components/schemas/GroupResult"}, x-go-type-skip-optional-pointer: true, x-omitzero: true, description: "In place of `result` in a fit with `per_group`, in the order of their first rows. A job that failed with `groups_failed` has them too."}
        error: {$ref: "#/components/schemas/Problem"}
    GroupResult:
      description: One group of a fit with `per_group`. It has either `result` or `error`.
      type: object
      additionalProperties: false
      required: [group]
      properties:
        group: {type: string, description: "The value in the column of groups, or the number of the sequence from 0."}
        model_id: {type: string, format: uuid}
        name: {type: string, description: Of the model.}
        version: {type: integer, description: Of the model.}
        result: {$ref: "#/components/schemas/ShortResult"}
        error: {$ref: "#/components/schemas/Problem"}
    ShortResult:
      description: The main fields of a `FitResult`. `GET /models/{id}` has the whole of it.
      type: object
      additionalProperties: false
      required: [n_hidden_states, log_likelihood, n_parameters, n_observations, aic, bic, converged, warnings]
      properties:
        n_hidden_states: {type: integer}
        log_likelihood: {type: number, format: double}
        n_parameters: {type: integer}
        n_observations: {type: integer}
        aic: {type: number, format: double}
        bic: {type: number, format: double}
        converged: {type: boolean}
        aligned_to: {type: string, description: "The id of the model that `align_to` found for the group. Absent if it found none."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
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
      required: [stage, n_hidden_states, elapsed_seconds, share_done, iterations, restarts_done, restarts_total, best_log_likelihood]
      properties:
        stage: {$ref: "#/components/schemas/Stage"}
        n_hidden_states: {type: array, items: {type: integer}, description: "The numbers of states that are being tried now."}
        elapsed_seconds: {type: number, format: double, description: "Since the job started, or until it ended."}
        share_done: {type: number, format: double, minimum: 0, maximum: 1, description: "An estimate of the share of the work that is done. It never falls."}
        iterations: {type: integer, description: "So far, over all restarts."}
        restarts_done: {type: integer, description: "Those that have run to their end, over all numbers of states."}
        restarts_total: {type: integer, description: "Of all the numbers of states to be tried, so it grows if the range is extended."}
        replicates_done: {type: integer, x-go-type-skip-optional-pointer: true, x-omitzero: true, description: "The simulated data sets that have been refitted, for the bootstrap and the test together. Absent until the first is done."}
        replicates_total: {type: integer, x-go-type-skip-optional-pointer: true, x-omitzero: true, description: "How many there are to refit, counting the test's fit of the real data as one. Absent if there are none."}
        groups_done: {type: integer, description: "With `per_group`: those that are fitted or have failed. The other counts are then sums over the groups that have begun."}
        groups_total: {type: integer, description: "With `per_group`."}
        best_log_likelihood: {type: [number, "null"], format: double, description: "The best so far on all the training data, with any number of states. Null until one is known."}
    Stage:
      description: What a fit is doing. While several numbers of states are being tried, it is the stage of the largest.
      type: string
      enum: [waiting, searching_sample, searching, improving, dwell_sizes, validating, refitting, diagnosing, bootstrapping, testing, ended]
    FitResult:
      type: object
      additionalProperties: false
      required: [model_id, n_hidden_states, log_likelihood, n_parameters, n_observations, aic, bic, aicc,
        iterations, converged, stop_reason, log_likelihood_history, objective, restarts, n_agreeing_restarts,
        selection, fitted_to, warnings]
      properties:
        model_id: {type: string, format: uuid, description: "The id of the stored model, for the calls under `/models`."}
        name: {$ref: "#/components/schemas/Name"}
        version: {type: integer, minimum: 1, description: "Its number among the models of its name. Absent if it has no name."}
        tags: {$ref: "#/components/schemas/Tags"}
        expires_at: {type: string, format: date-time, description: "When the model is deleted; absent if it has no lifetime."}
        model:
          $ref: "#/components/schemas/Model"
          description: "Absent if it has more than 100,000 parameters and the fit did not include `model`. `GET /models/{id}` always has it."
          x-go-type-skip-optional-pointer: true
          x-omitzero: true
        n_hidden_states: {type: integer}
        log_likelihood: {type: number, format: double, description: "Of the returned model, on the data that it was fitted to."}
        n_parameters: {type: integer, description: "The number of free parameters, which leaves out those that were fixed or held at zero."}
        n_observations: {type: integer, description: "Rows that are not wholly missing, nor left out by an autoregression."}
        aic: {type: number, format: double}
        bic: {type: number, format: double}
        aicc: {type: [number, "null"], format: double, description: Null where it is undefined.}
        iterations: {type: integer, description: Of the winning restart.}
        converged: {type: boolean}
        stop_reason: {$ref: "#/components/schemas/StopReason"}
        log_likelihood_history:
          description: Entry i is the winning restart's objective after i updates, so the last is `objective`.
          type: array
          items: {type: [number, "null"], format: double}
        objective:
          description: |
            What was maximised: the log-likelihood of the data together with any labels, plus the log of any priors.
            With neither it is `log_likelihood`.
          type: [number, "null"]
          format: double
        restarts: {type: array, items: {$ref: "#/components/schemas/Restart"}, description: "Best first."}
        n_agreeing_restarts: {type: integer, description: "How many reached the best optimum."}
        selection: {$ref: "#/components/schemas/Selection"}
        validation: {$ref: "#/components/schemas/Validation", description: "Absent if nothing was held out."}
        bootstrap: {$ref: "#/components/schemas/Bootstrap", description: "If the fit had `n_bootstrap`."}
        likelihood_ratio_test: {$ref: "#/components/schemas/LikelihoodRatioTest", description: "If the fit had `n_test_samples`."}
        alignment: {$ref: "#/components/schemas/Alignment", description: "If the fit was aligned to a model."}
        fitted_to: {$ref: "#/components/schemas/FittedTo"}
        uncertainty: {$ref: "#/components/schemas/Uncertainty", description: "If the fit included it, unless the warning `no_uncertainty` says why not."}
        diagnostics: {$ref: "#/components/schemas/Diagnostics", description: "Of the returned model, on the data that it was fitted to."}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequencePath"}, description: "If the fit included `states` or `segments`. Only in a job, and only while its model is stored."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    Alignment:
      description: How the states match those of the model of `align_to`.
      type: object
      additionalProperties: false
      required: [previous_id, states, dropped_states]
      properties:
        previous_id: {type: string, description: "The id of that model, which may since have been deleted."}
        states: {type: array, items: {$ref: "#/components/schemas/StateMatch"}, description: "One for each state of the new model."}
        dropped_states: {type: array, items: {type: integer}, description: "The previous model's states that no new state matches."}
    StateMatch:
      description: How well a state matches its counterpart in the previous model. Every field is null for a state that has none.
      type: object
      additionalProperties: false
      required: [previous_state, similarity, overlap, affinity]
      properties:
        previous_state: {type: [integer, "null"]}
        similarity: {type: [number, "null"], format: double, description: "`overlap` times `affinity`. Under 0.5, the fit warns with `state_changed`."}
        overlap: {type: [number, "null"], format: double, description: "From 0 to 1, how far the two models give these states the same rows of the fit's data."}
        affinity: {type: [number, "null"], format: double, description: "From 0 to 1, how alike their emissions are on the new state's rows."}
    Bootstrap:
      description: The spread of the estimates over refits to replicates, which are data drawn from the fitted model.
      type: object
      additionalProperties: false
      required: [n_replicates, n_failed, n_unvisited, confidence, standard_errors, lower, upper]
      properties:
        n_replicates: {type: integer, description: "The number that was asked for, including those that were left out."}
        n_failed: {type: integer, description: "Left out because the refit broke down, or a state collapsed in it."}
        n_unvisited: {type: integer, description: "Left out because they have no observed row in some state."}
        confidence: {$ref: "#/components/schemas/Confidence"}
        standard_errors: {$ref: "#/components/schemas/Quantities", description: "The standard deviation over the refits."}
        lower: {$ref: "#/components/schemas/Quantities", description: "The lower end of the percentile interval."}
        upper: {$ref: "#/components/schemas/Quantities", description: "Its upper end."}
    LikelihoodRatioTest:
      description: A bootstrap test of the model's number of states against one more.
      type: object
      additionalProperties: false
      required: [null_states, alternative_states, statistic, p_value, n_replicates, n_exceedances, n_failed]
      properties:
        null_states: {type: integer}
        alternative_states: {type: integer}
        statistic: {type: number, format: double, description: "Twice the gain in log-likelihood from one more state, after any `penalty`."}
        p_value: {type: number, format: double, description: "(1 + n_exceedances) / (1 + n_replicates − n_failed). A small one speaks for more states."}
        n_replicates: {type: integer}
        n_exceedances: {type: integer, description: "Replicates whose statistic is at least as large."}
        n_failed: {type: integer, description: "Replicates that could not be fitted."}
    Restart:
      type: object
      additionalProperties: false
      required: [start, log_likelihood, objective, iterations, stop_reason, collapsed]
      properties:
        start: {type: string, description: The kind of starting point.}
        log_likelihood: {type: [number, "null"], format: double, description: "Of the data together with any labels. Null if the restart reached none."}
        objective: {type: [number, "null"], format: double, description: "The same, plus the log of any priors."}
        iterations: {type: integer}
        stop_reason: {$ref: "#/components/schemas/StopReason"}
        collapsed: {type: boolean, description: "Whether a state rests on too few rows, or the restart lost in spite of a higher objective because a state shrank onto one value."}
    Selection:
      type: object
      additionalProperties: false
      required: [criterion, best_by_bic, best_by_aic, margin, extended_by, candidates]
      properties:
        criterion: {$ref: "#/components/schemas/Criterion"}
        best_by_bic: {type: integer}
        best_by_aic: {type: integer}
        margin: {type: [number, "null"], format: double, description: "How far the runner-up is behind by the criterion, on the scale of −2·log-likelihood. Null if there is none."}
        extended_by: {type: array, items: {type: integer}, description: "The numbers of states that were added to the range."}
        candidates: {type: array, items: {$ref: "#/components/schemas/Candidate"}, description: "By number of states."}
    Candidate:
      description: The best fit with one number of states.
      type: object
      additionalProperties: false
      required: [n_hidden_states, log_likelihood, n_parameters, aic, bic, aicc, converged, cut_short, collapsed, penalty,
        training_log_likelihood_per_observation, held_out_log_likelihood_per_observation]
      properties:
        n_hidden_states: {type: integer}
        log_likelihood: {type: number, format: double, description: "Of the training data."}
        n_parameters: {type: integer}
        aic: {type: number, format: double}
        bic: {type: number, format: double}
        aicc: {type: [number, "null"], format: double}
        converged: {type: boolean}
        cut_short: {type: boolean, description: "Its search stopped once it was clear that it could not win, so `log_likelihood` is only a lower bound."}
        collapsed: {type: boolean, description: "Whether a state rests on too few rows, or this number of states lost only because of its `penalty`."}
        penalty: {type: number, format: double, description: "What was taken from `log_likelihood` before the candidates were compared, for states that sit on one value or on a few rows."}
        training_log_likelihood_per_observation: {type: number, format: double}
        held_out_log_likelihood_per_observation: {type: [number, "null"], format: double, description: "Null without validation, or if the held-out data is impossible."}
    Validation:
      description: How the chosen number of states did on held-out data, before any refit.
      type: object
      additionalProperties: false
      required: [n_training_observations, n_held_out_observations, training_log_likelihood_per_observation,
        held_out_log_likelihood_per_observation, best_by_held_out]
      properties:
        n_training_observations: {type: integer}
        n_held_out_observations: {type: integer}
        training_log_likelihood_per_observation: {type: number, format: double}
        held_out_log_likelihood_per_observation: {type: [number, "null"], format: double, description: "Null if the held-out data is impossible."}
        best_by_held_out: {type: integer}
        held_out_from_row: {type: integer, description: "Where the tail of a lone sequence begins, in time order and counting the missing rows that were added for skipped times."}
        held_out_sequences: {type: array, items: {type: integer}, description: "The sequences that were drawn to be held out."}
    FittedTo:
      description: The data that the returned model was fitted to.
      type: string
      enum: [all, training]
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
        mentions: {$ref: "#/components/schemas/Mentions"}
    Mentions:
      description: The places where a message names a field of a fit or of a file's reading, in order. Absent if it names none.
      type: array
      items: {$ref: "#/components/schemas/Mention"}
    Mention:
      type: object
      additionalProperties: false
      required: [field, start, end]
      properties:
        field: {type: string}
        value: {type: string, description: "The value that the message gives the field, as a query takes it. One for `missing` is to be added to the list."}
        start: {type: integer, description: "Where the field's name begins, in Unicode code points from 0."}
        end: {type: integer, description: "Where the name, or its value, has ended."}
        remedy: {type: integer, minimum: 1, description: "Present if the message advises this value. Mentions with the same number are to be set together."}
    StoredModel:
      type: object
      additionalProperties: false
      required: [id, created_at, emission_type, n_hidden_states]
      properties:
        id: {type: string, format: uuid}
        name: {$ref: "#/components/schemas/Name"}
        version: {type: integer, minimum: 1, description: "Its number among the models of its name. Absent if it has no name."}
        tags: {$ref: "#/components/schemas/Tags"}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time, description: Absent if it has no lifetime.}
        job_id: {type: string, format: uuid, description: The job that fitted it; absent if it was imported or updated.}
        parent_id: {type: string, format: uuid, description: "The model that it is an update of, which may since have been deleted."}
        parent_log_likelihood: {type: number, format: double, description: "Only in the reply to an update: the log-likelihood of the new data under the old model, as `/score` gives it."}
        start: {$ref: "#/components/schemas/StartUsed", description: "Only in the reply to an update: where the batch's sequences began."}
        result: {$ref: "#/components/schemas/FitResult", description: "The report of its fit, which outlives the job. Absent in a list, and if it was imported or updated."}
        emission_type: {$ref: "#/components/schemas/EmissionType"}
        n_hidden_states: {type: integer}
        description: {$ref: "#/components/schemas/ModelDescription"}
        model: {$ref: "#/components/schemas/Model", description: Absent in a list.}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    ModelDescription:
      description: What tells a model apart in a list. Absent if an earlier version of the service stored the model.
      type: object
      additionalProperties: false
      required: [n_columns, transform, ar_order, n_components, has_dwell, has_transition_covariates, has_emission_covariates]
      properties:
        n_columns: {type: integer}
        columns: {type: array, items: {type: string}, description: "The first eight of `input.columns`, if the model has those."}
        transform: {$ref: "#/components/schemas/Transform"}
        ar_order: {type: integer}
        n_components: {type: integer}
        has_dwell: {type: boolean, description: "Whether it is a semi-Markov model."}
        has_transition_covariates: {type: boolean}
        has_emission_covariates: {type: boolean}
    RenameRequest:
      description: A field that is left out stays as it is, and an empty one is removed.
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Name"}
        tags: {$ref: "#/components/schemas/Tags"}
    ModelList:
      type: object
      additionalProperties: false
      required: [models]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/StoredModel"}}
        next_cursor: {type: string, description: Absent on the last page.}
    UpdateRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        start: {$ref: "#/components/schemas/Start"}
        continuation: {$ref: "#/components/schemas/Continuation", description: "Where the sequence left off, if there is only one."}
        continuations: {type: array, items: {$ref: "#/components/schemas/Continuation"}, description: "One continuation for each of several sequences."}
        forgetting: {type: number, format: double, minimum: 0, exclusiveMaximum: 1, default: 0, description: "The fraction by which the earlier data's weight is reduced, so that the model can follow a drift. 0 keeps its full weight."}
        lifetime_seconds: {$ref: "#/components/schemas/Lifetime"}
        name: {$ref: "#/components/schemas/Name", description: "By default the parent's. An empty one gives the new model no name."}
        tags: {$ref: "#/components/schemas/Tags", description: "By default the parent's."}
    ScoreRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        start: {$ref: "#/components/schemas/Start"}
        continuation: {$ref: "#/components/schemas/Continuation", description: "Where the sequence left off, if there is only one."}
        continuations: {type: array, items: {$ref: "#/components/schemas/Continuation"}, description: "One continuation for each of several sequences."}
        include: {type: array, items: {$ref: "#/components/schemas/ScoreInclude"}}
        format: {$ref: "#/components/schemas/Format"}
    ScoreInclude:
      type: string
      enum: [log_densities, tail_probabilities]
    Scores:
      type: object
      additionalProperties: false
      required: [start, log_likelihood, impossible, sequences]
      properties:
        start: {$ref: "#/components/schemas/StartUsed"}
        log_likelihood: {type: [number, "null"], format: double, description: The sum over the sequences; null if any is impossible.}
        impossible: {type: boolean}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceScore"}}
        warnings: {$ref: "#/components/schemas/FileWarnings"}
    SequenceScore:
      type: object
      additionalProperties: false
      required: [log_likelihood, impossible]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        log_likelihood: {type: [number, "null"], format: double}
        impossible: {type: boolean, description: Whether the sequence has probability zero.}
        log_densities:
          description: If included, the log-density of each row given those before it. Null for a missing row, for one that an autoregression leaves out, and from an impossible row on.
          type: array
          items: {type: [number, "null"], format: double}
        tail_probabilities:
          description: |
            If included, the probability of a row at least as surprising as each, given those before it. Under the model, at most a fraction α of rows
            fall below α. It is 0 for an impossible row or an unknown symbol. Null for a missing row, for one that an autoregression leaves out, and after an impossible row.
          type: array
          items: {type: [number, "null"], format: double}
    CompareRequest:
      type: object
      additionalProperties: false
      required: [models]
      properties:
        models: {type: array, minItems: 1, maxItems: 1000, items: {type: string}, description: "Ids or names. The models must have the same columns and the same transform."}
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols:
          $ref: "#/components/schemas/UnknownSymbols"
          description: "By default a model finds a sequence impossible if it lacks a symbol that another has. With `missing`, which is the default if any model remembers it, such a cell is missing for all."
        start: {$ref: "#/components/schemas/Start"}
        format: {$ref: "#/components/schemas/Format"}
    ModelComparison:
      type: object
      additionalProperties: false
      required: [n_observations, left_out, models, sequences]
      properties:
        n_observations: {type: integer, description: "The rows that all the models can score, over which every log-likelihood is taken."}
        left_out: {$ref: "#/components/schemas/RowsLeftOut"}
        models: {type: array, items: {$ref: "#/components/schemas/ComparedModel"}, description: "In the order of the request."}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceClass"}}
        warnings: {$ref: "#/components/schemas/FileWarnings"}
    RowsLeftOut:
      description: How many rows were left out of every model's score, for each reason.
      type: object
      additionalProperties: false
      required: [missing, lags, impossible]
      properties:
        missing: {type: integer, description: "Every cell is missing."}
        lags: {type: integer, description: "An autoregression cannot score the row, since it or one of its lags has a missing cell."}
        impossible: {type: integer, description: "Every model finds the row's sequence impossible."}
    ComparedModel:
      type: object
      additionalProperties: false
      required: [id, start, log_likelihood, n_parameters, aic, bic, n_best, n_impossible]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        start: {$ref: "#/components/schemas/StartUsed"}
        log_likelihood: {type: [number, "null"], format: double, description: "The sum of the log-densities of those rows, each given all that came before it. Null if `n_impossible` is not 0."}
        n_parameters: {type: integer}
        aic: {type: [number, "null"], format: double}
        bic: {type: [number, "null"], format: double}
        ranks: {$ref: "#/components/schemas/ModelRanks"}
        n_best: {type: integer, description: "The sequences whose `best` is this model."}
        n_impossible: {type: integer, description: "The sequences that this model finds impossible and another does not."}
    ModelRanks:
      description: The model's place by each measure, from 1 for the best. Ties share a place. Absent if its log-likelihood is null.
      type: object
      additionalProperties: false
      required: [log_likelihood, aic, bic]
      properties:
        log_likelihood: {type: integer}
        aic: {type: integer}
        bic: {type: integer}
    SequenceClass:
      type: object
      additionalProperties: false
      required: [n_observations, best, log_likelihoods, probabilities]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        n_observations: {type: integer, description: "Its rows that all the models can score."}
        best: {type: [integer, "null"], description: "The place in `models` of the likeliest, or of the first of equals. Null if the sequence has no such row, or if every model finds it impossible."}
        log_likelihoods: {type: array, items: {type: [number, "null"], format: double}, description: "Under each model; null where the sequence is impossible."}
        probabilities: {type: array, items: {type: [number, "null"], format: double}, description: "The probability of each model given the sequence, if all were equally likely beforehand. Each is null if every model finds it impossible."}
    DecodeRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        start: {$ref: "#/components/schemas/Start"}
        continuation: {$ref: "#/components/schemas/Continuation", description: "Where the sequence left off, if there is only one."}
        continuations: {type: array, items: {$ref: "#/components/schemas/Continuation"}, description: "One continuation for each of several sequences."}
        algorithm: {$ref: "#/components/schemas/Algorithm"}
        labels: {$ref: "#/components/schemas/Labels", description: "Known states, against which the decoded path is checked. They never influence it."}
        include: {type: array, items: {$ref: "#/components/schemas/Include"}}
        n_paths: {type: integer, minimum: 1, maximum: 100000, description: "How many paths are drawn from the posterior, for `paths` and `change_points`. By default 1,000 with `change_points`, and otherwise 1."}
        seed: {type: integer, format: int64, default: 0, description: "The same request gives the same draws, whatever the worker count."}
        confidence: {type: number, format: double, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.95, description: "The confidence level of the intervals in `change_points`."}
        format: {$ref: "#/components/schemas/Format"}
    Algorithm:
      description: The most probable path, or the most probable state at each step. Ties go to the lowest state.
      type: string
      enum: [viterbi, posterior]
      default: viterbi
    Format:
      description: "The format of the reply. It may also be a query parameter, with any body. By default `csv` or `npy` if `Accept` prefers `text/csv` or `application/x-npy`, else `json`. `npy` is one NumPy array with the rows in the order that they were sent, and is not for forecasts. `bed` is for decoding FASTA or a binned track."
      type: string
      enum: [json, csv, npy, bed]
    Include:
      type: string
      enum: [probabilities, segments, comparison, paths, change_points]
    Decoding:
      type: object
      additionalProperties: false
      required: [start, sequences]
      properties:
        start: {$ref: "#/components/schemas/StartUsed"}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceDecoding"}}
        comparison: {$ref: "#/components/schemas/Comparison", description: "If included."}
        evaluation: {$ref: "#/components/schemas/Evaluation", description: "If the data has labels."}
        warnings: {$ref: "#/components/schemas/FileWarnings"}
    Evaluation:
      description: How the path agrees with the labels, over the labelled rows. States that share a name count as one.
      type: object
      additionalProperties: false
      required: [n_labelled, n_correct, accuracy, labels, names, confusion]
      properties:
        n_labelled: {type: integer}
        n_correct: {type: integer}
        accuracy: {type: [number, "null"], format: double, description: "Null if no row is labelled."}
        labels: {type: array, items: {type: string}, description: "The rows of `confusion`: `names`, and then the labels that the model does not know."}
        names: {type: array, items: {type: string}, description: "The columns of `confusion`: the different names of the states, by default `state_0`, `state_1` and so on."}
        confusion: {type: array, items: {type: array, items: {type: integer}}, description: "How many rows with each label were decoded as each name."}
    SequenceDecoding:
      type: object
      additionalProperties: false
      required: [states, log_probability, log_likelihood]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        states: {type: array, items: {type: integer}}
        log_probability:
          description: The joint log-probability of the path and the data. Null if the path makes an impossible move, as a posterior path can.
          type: [number, "null"]
          format: double
        log_likelihood: {type: number, format: double}
        probabilities: {$ref: "#/components/schemas/Matrix", description: "Posterior state probabilities, rows × states, if included."}
        segments: {type: array, items: {$ref: "#/components/schemas/Segment"}, description: "If included, the runs of `states`, less any long runs of missing rows."}
        paths: {type: array, items: {type: array, items: {type: integer}}, description: "If included, `n_paths` draws from the posterior, each laid out like `states`."}
        change_points: {type: array, items: {$ref: "#/components/schemas/ChangePoint"}, description: "If included, the changes in `states`, in the order of time."}
    ChangePoint:
      description: |
        A change in the decoded path, between two segments. A drawn path has the change if it is in the old state at some row of the first
        segment, and in the new state at some row of the second. The interval is that of the draws which have it, and is absent if none does.
      type: object
      additionalProperties: false
      required: [probability, from_state, to_state, row]
      properties:
        probability: {type: number, format: double, description: "The fraction of the draws that have the change."}
        from_state: {type: integer, description: "The state's number. If several states share its name, this is the first of them."}
        to_state: {type: integer}
        from_state_name: {type: string, description: "If the model has names."}
        to_state_name: {type: string}
        row: {type: integer, description: "The first row in the new state. A table's rows count in the file's order, within their sequence."}
        label: {type: string, description: "That row's cell in the `index` column, if there is one."}
        position: {type: integer, description: "In a binned track, where that row's bin starts."}
        earliest_row: {type: integer, description: "The first in time of the rows in the interval for `row`, at `confidence`."}
        earliest_label: {type: string}
        earliest_position: {type: integer}
        latest_row: {type: integer, description: "The last in time of the rows in that interval."}
        latest_label: {type: string}
        latest_position: {type: integer}
    Segment:
      type: object
      additionalProperties: false
      required: [state, from, to]
      properties:
        state: {type: integer, description: "The state's number. If several states share its name, this is the first of them."}
        state_name: {type: string, description: "If the model has names."}
        from: {type: integer, description: "The first row. A table's rows count in the file's order, within their sequence."}
        to: {type: integer, description: "The row after the last."}
        first_label: {type: string, description: "The first row's cell in the `index` column, if there is one."}
        last_label: {type: string, description: "The last row's."}
        start: {type: integer, description: "In a binned track, where the first bin starts."}
        end: {type: integer, description: "Where the last bin ends."}
    Start:
      description: |
        The state probabilities at each sequence's first row. `fitted` is the model's own start vector. `blended` mixes that with each state's
        share of the training rows, as (n·start + occupancy) / (n + 1) for n training sequences. `long_run` is the stationary distribution,
        and a list has a probability for each state. The default is `blended`, but exactly the training data gets `fitted`, except in
        `/filter`. It cannot be given with a continuation.
      anyOf:
        - {type: string, enum: [fitted, blended, long_run]}
        - {type: array, minItems: 1, items: {type: number, format: double, minimum: 0}}
    StartUsed:
      description: Where the sequences began. A start that is fixed or stationary, or has no evidence, is never blended.
      type: object
      additionalProperties: false
      required: [kind]
      properties:
        kind: {$ref: "#/components/schemas/StartKind"}
        probabilities: {$ref: "#/components/schemas/Vector", description: "Of the state at each sequence's first row. Absent after a continuation, and where several sequences have a stationary start under their own covariates."}
    StartKind:
      type: string
      enum: [fitted, blended, long_run, given, continuation]
    Continuation:
      description: An opaque, URL-safe string from `/filter`, which lets a call go on from the rows that were sent earlier. It is valid for any copy of the same model, on any server.
      type: string
    FilterRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        start: {$ref: "#/components/schemas/Start"}
        continuation: {$ref: "#/components/schemas/Continuation", description: "Where the sequence left off, if there is only one."}
        continuations: {type: array, items: {$ref: "#/components/schemas/Continuation"}, description: "One continuation for each of several sequences."}
        include: {type: array, items: {$ref: "#/components/schemas/ScoreInclude"}}
        format: {$ref: "#/components/schemas/Format"}
    Filtering:
      type: object
      additionalProperties: false
      required: [start, sequences]
      properties:
        start: {$ref: "#/components/schemas/StartUsed"}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceFiltering"}}
        warnings: {$ref: "#/components/schemas/FileWarnings"}
    SequenceFiltering:
      type: object
      additionalProperties: false
      required: [probabilities, log_likelihood, continuation]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        probabilities: {$ref: "#/components/schemas/Matrix", description: "The probability of each state at each row, given the rows up to it: rows × states."}
        log_likelihood: {type: number, format: double, description: "The log-likelihood of these rows given any earlier chunks, so that those of the chunks add up to that of the whole sequence."}
        continuation: {$ref: "#/components/schemas/Continuation"}
        log_densities: {type: array, items: {type: [number, "null"], format: double}, description: "If included, as from `/score`."}
        tail_probabilities: {type: array, items: {type: [number, "null"], format: double}, description: "If included, as from `/score`."}
    ForecastRequest:
      description: Give observations, a continuation, or both.
      type: object
      additionalProperties: false
      required: [horizon]
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        start: {$ref: "#/components/schemas/Start"}
        continuation: {$ref: "#/components/schemas/Continuation", description: "Where the sequence left off, if there is only one."}
        continuations: {type: array, items: {$ref: "#/components/schemas/Continuation"}, description: "One continuation for each of several sequences."}
        horizon: {type: integer, minimum: 1, description: "Steps ahead."}
        future_covariates: {$ref: "#/components/schemas/Covariates", description: "An entry for each step ahead. Times, and covariates that have a `step`, may be left out."}
        quantiles: {type: array, items: {type: number, format: double, exclusiveMinimum: 0, exclusiveMaximum: 1}, description: "The levels of the quantiles to predict; by default 0.05, 0.25, 0.5, 0.75 and 0.95. Not for discrete or multinomial models."}
        include:
          description: "`uncertainty` allows for the errors of the parameters, by averaging the forecasts of many draws of them. It needs observations, and either a fit that included `uncertainty` or the training data as those observations."
          type: array
          items: {$ref: "#/components/schemas/UncertaintyInclude"}
        n_draws: {type: integer, minimum: 2, maximum: 10000, default: 200, description: "How many times the parameters are drawn, with `uncertainty`."}
        seed: {type: integer, format: int64, default: 0, description: "The seed of the draws of the parameters."}
        format: {$ref: "#/components/schemas/Format"}
    Forecast:
      type: object
      additionalProperties: false
      required: [start, sequences]
      properties:
        start: {$ref: "#/components/schemas/StartUsed"}
        quantile_levels: {$ref: "#/components/schemas/Vector", description: "Absent if there are none."}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceForecast"}}
        warnings: {$ref: "#/components/schemas/FileWarnings"}
    SequenceForecast:
      type: object
      additionalProperties: false
      required: [steps]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        steps: {type: array, items: {$ref: "#/components/schemas/ForecastStep"}, description: "The first is one step after the last row."}
    ForecastStep:
      type: object
      additionalProperties: false
      required: [state_probabilities]
      properties:
        time: {type: string, description: "If the rows came from a table and lie on a grid: a date, or a date and time, as in ISO 8601, or a number if the table's times are plain numbers."}
        state_probabilities: {$ref: "#/components/schemas/Vector"}
        means: {type: array, items: {type: [number, "null"], format: double}, description: "For each column; null for one of symbols, or where there is no finite value."}
        variances: {type: array, items: {type: [number, "null"], format: double}, description: "For each column."}
        quantiles: {type: array, items: {type: array, items: {type: [number, "null"], format: double}}, description: "Columns × levels."}
        symbol_probabilities: {$ref: "#/components/schemas/Vector", description: "For a discrete or multinomial model, the probability of each symbol in the model's order, in place of `means`, `variances` and `quantiles`."}
        column_probabilities: {$ref: "#/components/schemas/Matrix", description: "Mixed: for each column, those of its symbols; empty for a column of numbers."}
    SampleRequest:
      type: object
      additionalProperties: false
      properties:
        length: {type: integer, minimum: 1, description: "The rows of one sequence."}
        lengths: {type: array, items: {type: integer, minimum: 1}, minItems: 1, description: "The rows of each of several sequences, in place of `length`."}
        covariates: {$ref: "#/components/schemas/Covariates", description: "An entry for each row. Times, and covariates that have a `step`, may be left out, and then begin at their `min`."}
        trials: {type: integer, minimum: 1, description: "Multinomial only, and required there: the total of each row."}
        seed: {type: integer, format: int64, default: 0, description: "The same request gives the same sample."}
        format: {$ref: "#/components/schemas/Format"}
        start: {$ref: "#/components/schemas/Start"}
    Sample:
      type: object
      additionalProperties: false
      required: [start, sequences]
      properties:
        start: {$ref: "#/components/schemas/StartUsed"}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceSample"}}
    SequenceSample:
      type: object
      additionalProperties: false
      required: [observations, states]
      properties:
        observations: {$ref: "#/components/schemas/Observations", description: "Valid input to any call."}
        states: {type: array, items: {type: integer}}
    Confidence:
      description: The probability with which each interval is meant to cover the truth.
      type: number
      format: double
      exclusiveMinimum: 0
      exclusiveMaximum: 1
      default: 0.95
    Quantities:
      description: |
        A number or null for each parameter, under the same keys and in the same shapes as in the model. Beside those,
        `mean_stays` and `long_run` have each state's mean stay and long-run share, at the typical values of any covariates.
      type: object
      additionalProperties: true
      x-go-type: map[string]any
      x-go-type-skip-optional-pointer: true
    UncertaintyRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        labels: {$ref: "#/components/schemas/Labels"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        fixed: {type: array, items: {type: string}, description: "Parts of the model that were not estimated, named as in a fit. Those that its own fit held are added."}
        confidence: {$ref: "#/components/schemas/Confidence"}
    UncertaintyInclude:
      type: string
      enum: [uncertainty]
    Uncertainty:
      description: Standard errors and intervals from the observed information, which is the curvature of the log-likelihood. Each interval is worked out on a scale, such as the logarithm, that keeps it within the range of its quantity.
      type: object
      additionalProperties: false
      required: [confidence, standard_errors, lower, upper, marked, warnings]
      properties:
        confidence: {type: number, format: double}
        standard_errors: {$ref: "#/components/schemas/Quantities"}
        lower: {$ref: "#/components/schemas/Quantities"}
        upper: {$ref: "#/components/schemas/Quantities"}
        marked: {type: array, items: {$ref: "#/components/schemas/MarkedParameter"}, description: "The parameters that have no standard error, and why."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    MarkedParameter:
      type: object
      additionalProperties: false
      required: [name, status]
      properties:
        name: {type: string, description: "As in a fit's `fixed`.", examples: ["transition[0][1]"]}
        status: {$ref: "#/components/schemas/ParameterStatus"}
    ParameterStatus:
      type: string
      enum: [fixed, on_bound, not_identified]
    EffectsUncertainty:
      description: "`standard_errors`, `lower` and `upper` each have `transition`, `long_run` and `means`, shaped as in the effects, with null where there is none."
      type: object
      additionalProperties: false
      required: [confidence, standard_errors, lower, upper]
      properties:
        confidence: {type: number, format: double}
        standard_errors: {$ref: "#/components/schemas/Quantities"}
        lower: {$ref: "#/components/schemas/Quantities"}
        upper: {$ref: "#/components/schemas/Quantities"}
    DiagnoseRequest:
      type: object
      additionalProperties: false
      properties:
        observations: {$ref: "#/components/schemas/Observations"}
        sequences: {$ref: "#/components/schemas/Sequences"}
        covariates: {$ref: "#/components/schemas/Covariates"}
        transform: {$ref: "#/components/schemas/Transform"}
        unknown_symbols: {$ref: "#/components/schemas/UnknownSymbols"}
        start: {$ref: "#/components/schemas/Start"}
        continuation: {$ref: "#/components/schemas/Continuation", description: "Where the sequence left off, if there is only one."}
        continuations: {type: array, items: {$ref: "#/components/schemas/Continuation"}, description: "One continuation for each of several sequences."}
        include: {type: array, items: {$ref: "#/components/schemas/DiagnoseInclude"}}
        seed: {type: integer, format: int64, default: 0, description: "The seed for the pseudo-residuals of counts and symbols, which are randomised."}
    DiagnoseInclude:
      type: string
      enum: [pseudo_residuals]
    Diagnostics:
      description: A figure is null where it is undefined.
      type: object
      additionalProperties: false
      required: [comparison, states, residuals]
      properties:
        comparison: {$ref: "#/components/schemas/Comparison"}
        states: {type: array, items: {$ref: "#/components/schemas/StateDiagnostics"}}
        residuals: {type: array, items: {$ref: "#/components/schemas/Residuals"}, description: "For each column."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}, description: "Absent in a fit's result, whose own warnings include them."}
        sequences: {type: array, items: {$ref: "#/components/schemas/SequenceResiduals"}, description: "If `pseudo_residuals` are included."}
        start: {$ref: "#/components/schemas/StartUsed", description: "Absent in a fit's result, which uses the fitted start."}
    Comparison:
      description: Where the most probable path (Viterbi) differs from the most probable state at each row (posterior decoding).
      type: object
      additionalProperties: false
      required: [agreement, n_stretches, disagreements, viterbi_log_share]
      properties:
        agreement: {type: [number, "null"], format: double, description: "The share of rows at which they agree."}
        n_stretches: {type: integer, description: "Runs of rows at which they differ."}
        disagreements: {type: array, items: {$ref: "#/components/schemas/Stretch"}, description: "At most the 100 longest of those."}
        viterbi_log_share: {type: [number, "null"], format: double, description: "The log of the Viterbi path's share of the total probability."}
    Stretch:
      type: object
      additionalProperties: false
      required: [sequence, from, to, viterbi_state, posterior_state]
      properties:
        sequence: {type: integer}
        from: {type: integer, description: "The first row."}
        to: {type: integer, description: "The row after the last."}
        viterbi_state: {type: integer}
        posterior_state: {type: integer}
    StateDiagnostics:
      type: object
      additionalProperties: false
      required: [occupancy, stationary, expected_dwell, dwell]
      properties:
        occupancy: {type: [number, "null"], format: double, description: "The state's expected share of the rows."}
        stationary: {type: [number, "null"], format: double, description: "Its share in the long run."}
        expected_dwell: {type: [number, "null"], format: double, description: "The mean rows of a visit, by the model. Null for a state that is never left."}
        dwell: {$ref: "#/components/schemas/Dwell"}
    Dwell:
      description: How long the decoded visits to a state last, beside what the model expects.
      type: object
      additionalProperties: false
      required: [n_visits, mean, longest, bins, p_value]
      properties:
        n_visits: {type: integer}
        mean: {type: [number, "null"], format: double}
        longest: {type: integer}
        bins: {type: array, items: {$ref: "#/components/schemas/DwellBin"}}
        p_value: {type: [number, "null"], format: double}
    DwellBin:
      type: object
      additionalProperties: false
      required: [shortest, longest, observed, expected]
      properties:
        shortest: {type: integer}
        longest: {type: [integer, "null"], description: "Inclusive; null if there is no bound."}
        observed: {type: integer}
        expected: {type: [number, "null"], format: double}
    Residuals:
      description: A column's pseudo-residuals, which are independent and standard normal if the model is right.
      type: object
      additionalProperties: false
      required: [count, mean, variance, skewness, excess_kurtosis, autocorrelation, p_value]
      properties:
        count: {type: integer}
        mean: {type: [number, "null"], format: double}
        variance: {type: [number, "null"], format: double}
        skewness: {type: [number, "null"], format: double}
        excess_kurtosis: {type: [number, "null"], format: double}
        autocorrelation: {type: [number, "null"], format: double, description: "At lag 1."}
        p_value: {type: [number, "null"], format: double, description: "From a test that the mean, variance, skewness and kurtosis are those of a standard normal. A small value speaks against the model."}
    SequenceResiduals:
      type: object
      additionalProperties: false
      required: [pseudo_residuals]
      properties:
        name: {$ref: "#/components/schemas/SequenceName"}
        pseudo_residuals: {type: array, items: {type: array, items: {type: [number, "null"], format: double}}, description: "Rows × columns; null where missing."}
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
        mentions: {$ref: "#/components/schemas/Mentions"}
        job_id: {type: string, format: uuid, description: "The job that failed or was cancelled, or that the Idempotency-Key of a refused retry has made."}
