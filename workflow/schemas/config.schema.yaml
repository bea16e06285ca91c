$schema: https://json-schema.org/draft/2020-12/schema
description: A study of the copulavb benchmark.
type: object
additionalProperties: false
required:
  [results, seeds, k, datasets, methods, batched_methods, sweeps, extra_metrics, sampling,
   bootstrap_replicates, figures, method_definitions, dataset_definitions]
properties:
  results:
    description: The folder that the study writes to.
    type: string
    pattern: "^[^{}]+$"
  seeds:
    description: How many seeds. Each is a fresh synthetic sample.
    type: integer
    minimum: 1
  k: {$ref: "#/$defs/k"}
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names", minItems: 1}
  batched_methods: {$ref: "#/$defs/names"}
  metrics: {description: Score only these., $ref: "#/$defs/names", minItems: 1}
  details: {description: Whether each data set gets its own table and figures., type: boolean}
  targets:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [title, rows]
      properties:
        title: {type: string}
        caption: {type: string}
        rows: {type: array, minItems: 1, items: {$ref: "#/$defs/target"}}
  sweeps:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [scenario, vary, values]
      properties:
        scenario: {description: A data set that is declared by its clusters., type: string}
        vary: {enum: [separation, tau, rows]}
        values: {type: array, minItems: 1, uniqueItems: true, items: {type: number, minimum: 0}}
      if: {properties: {vary: {const: rows}}}
      then: {properties: {values: {items: {$ref: "#/$defs/rows"}}}}
  extra_metrics:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [function]
      properties:
        function: {description: "file.py:function", type: string, pattern: '\.py:\w+$'}
        better: {enum: [high, low]}
        digits: {type: integer, minimum: 0, maximum: 10}
        needs: {description: An attribute that a model must have., type: string}
        range: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
  sampling:
    type: object
    additionalProperties: false
    required: [rows, held_out_rows, folds, unlabelled_k, anomaly_share]
    properties:
      rows: {$ref: "#/$defs/rows"}
      held_out_rows: {$ref: "#/$defs/rows"}
      folds: {description: Folds of real data., type: integer, minimum: 2, maximum: 500}
      unlabelled_k: {$ref: "#/$defs/clusters"}
      anomaly_share: {type: number, exclusiveMinimum: 0, maximum: 0.5}
  bootstrap_replicates: {type: integer, minimum: 40, maximum: 100000}
  figures:
    type: object
    additionalProperties: false
    required: [dpi, formats, colours]
    properties:
      dpi: {type: integer, minimum: 30, maximum: 1200}
      formats:
        description: The report shows the PNG.
        type: array
        uniqueItems: true
        items: {enum: [png, pdf, svg]}
        contains: {const: png}
      colours: {type: object, additionalProperties: {type: string, pattern: "^#[0-9A-Fa-f]{6}$"}}
  method_definitions:
    type: object
    propertyNames: {$ref: "#/$defs/name", not: {const: oracle}}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [model]
      properties:
        model:
          description: "A built-in model, or file.py:function."
          type: string
          pattern: '^[^:]+$|\.py:\w+$'
        options:
          description: The model's keyword arguments.
          type: object
          properties:
            n_jobs: {description: Also the job's threads., type: integer, minimum: 1}
  dataset_definitions:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      if: {required: [clusters]}
      then: {$ref: "#/$defs/declared"}
      else:
        if: {required: [generator]}
        then: {$ref: "#/$defs/generated"}
        else:
          if: {required: [collection]}
          then: {$ref: "#/$defs/collection"}
          else: {$ref: "#/$defs/file"}

$defs:
  name:
    description: Names become file names.
    type: string
    pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,59}\Z'
  names: {type: array, uniqueItems: true, items: {type: string}}
  rows: {type: integer, minimum: 20, maximum: 10000000}
  clusters: {type: integer, minimum: 1, maximum: 20}
  k:
    description: Numbers of clusters to fit, besides the data set's own.
    type: array
    uniqueItems: true
    items: {$ref: "#/$defs/clusters"}
  one_or_more: {anyOf: [{type: string}, {$ref: "#/$defs/names", minItems: 1}]}
  target:
    type: object
    additionalProperties: false
    required: [label, dataset, metric]
    properties:
      label: {type: string}
      dataset: {$ref: "#/$defs/one_or_more"}
      metric: {type: string}
      method: {description: Whose value is judged., type: string}
      statistic: {enum: [mean, ratio, lead, median_lead, wins, worst_loss]}
      rival: {$ref: "#/$defs/one_or_more"}
      part: {type: string}
      at_least: {type: number}
      at_most: {type: number}
      digits: {type: integer, minimum: 0, maximum: 10}
    if: {properties: {statistic: {const: mean}}}
    else: {required: [rival]}
  declared:
    additionalProperties: false
    properties:
      <<: &any_data_set
        k: {$ref: "#/$defs/k"}
        seeds: {type: integer, minimum: 1}
        choose_k: {description: Methods are given no K., type: boolean}
        methods: {description: Only these are fitted to it., $ref: "#/$defs/names"}
        metrics: {$ref: "#/$defs/names", minItems: 1}
        batch: {description: Data sets of one batch share their jobs., $ref: "#/$defs/name"}
      rows: {$ref: "#/$defs/rows"}
      clusters:
        type: array
        minItems: 1
        maxItems: 20
        items:
          type: object
          additionalProperties: false
          required: [weight, margins]
          properties:
            weight: {type: number, exclusiveMinimum: 0}
            margins:
              type: array
              minItems: 2
              maxItems: 100
              items:
                type: object
                required: [law]
                properties: {law: {description: A scipy.stats distribution., type: string}}
                additionalProperties: {type: number}
            <<: &pair_copula
              copula: {enum: [gaussian, student, frank, clayton, gumbel, independence]}
              tau: {type: number, exclusiveMinimum: -1, exclusiveMaximum: 1}
              rotation: {enum: [0, 90, 180, 270]}
              df: {type: integer, minimum: 2, maximum: 50}
            edges:
              description: The vine's first trees, in place of one copula for every neighbour.
              type: array
              minItems: 1
              items:
                $ref: "#/$defs/has_copula"
                type: object
                additionalProperties: false
                required: [columns]
                properties:
                  <<: *pair_copula
                  columns: {$ref: "#/$defs/positions", minItems: 2, maxItems: 2}
                  given: {$ref: "#/$defs/positions"}
          if: {required: [edges]}
          then: {propertyNames: {enum: [weight, margins, edges]}}
          else: {$ref: "#/$defs/has_copula"}
  positions: {type: array, uniqueItems: true, items: {type: integer, minimum: 1}}
  has_copula:
    required: [copula]
    if: {properties: {copula: {const: independence}}}
    else: {required: [tau]}
  missing:
    description: The share of cells to hide at random.
    type: number
    exclusiveMinimum: 0
    maximum: 0.9
  collection:
    additionalProperties: false
    required: [part]
    properties:
      collection:
        description: Suites of the real cases in benchmark/data/collection.yaml.
        type: array
        minItems: 1
        items: {enum: [pairs, labelled-pairs, tables, labelled-tables, series, daily-returns]}
      part: {enum: [tuning, held-back]}
      cases: {description: Only the first so many., type: integer, minimum: 1}
      rows: {description: The most rows of a case., $ref: "#/$defs/rows"}
      folds: {type: integer, minimum: 2, maximum: 500}
      repeats: {description: Fits of a labelled case in other row orders., type: integer, minimum: 1}
      missing: {$ref: "#/$defs/missing"}
      series: {type: boolean}
      <<: *any_data_set
  generated:
    additionalProperties: false
    properties:
      generator:
        enum: [random, gaussian, recorded, separated, population, regimes, autocorrelated, moons]
      width: {description: The number of columns., type: integer, minimum: 2, maximum: 100}
      first_seed: {type: integer, minimum: 0}
      held_out_rows: {$ref: "#/$defs/rows"}
      missing: {$ref: "#/$defs/missing"}
      series: {type: boolean}
      <<: *any_data_set
      rows: {$ref: "#/$defs/rows"}
  file:
    additionalProperties: false
    required: [csv]
    properties:
      csv: {type: string}
      columns: {type: array, minItems: 2, maxItems: 100, items: {type: string}}
      series: {description: Rows are in time order; hold out later ones., type: boolean}
      folds: {type: integer, minimum: 2, maximum: 500}
      encoding: {type: string}
      keep_gaps: {description: Fit rows with missing cells too., type: boolean}
      label: {description: The column of true labels., type: string}
      block: {description: Consecutive rows that are held out together., type: integer, minimum: 1}
      anomaly_signal: {description: A column whose largest values mark anomalies., type: string}
      <<: *any_data_set
      unlabelled_k: {$ref: "#/$defs/clusters"}
      tail:
        type: object
        additionalProperties: false
        required: [thresholds, tails]
        properties:
          thresholds: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
          tails: {type: array, minItems: 2, maxItems: 2, items: {enum: [lower, upper]}}
