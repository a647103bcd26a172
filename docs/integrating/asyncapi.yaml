asyncapi: 3.0.0
info:
  title: pratique
  version: 0.1.0
  description: |
    Every topic on a ship's broker. Times given as integers are Unix seconds, and days are the
    ship's, counted from 1970-01-01. An empty message on a retained topic clears it. Only alerts
    and the gateway's last will use QoS 1: records are made safe by the gateway's own `ack`.
    Operations are named from the gateway's side.
defaultContentType: application/json

servers:
  ship:
    host: "{host}:{port}"
    protocol: secure-mqtt
    protocolVersion: 3.1.1
    variables:
      host: {description: As `pratique serve` prints it.}
      port: {default: "8883"}

channels:
  records:
    address: pratique/{ship}/node/{node}/records
    description: From a node, one batch at a time, after the gateway has answered its hail.
    parameters: &ofNode
      ship: &ship {description: The ship's name in pratique.toml.}
      node: &node {description: The name under which the node is enrolled.}
    messages:
      batch:
        contentType: application/octet-stream
        description: |
          Little-endian. Version 1 (1 byte), count from 1 to 64 (1), installation (8), boot (4),
          first sequence number (4), the records, and the CRC-32 of all before it (4).
          A record has 20 bytes: kind (1), signal in dBm (1, signed), amount (2), seconds heard
          (2), span in seconds (2), uptime in seconds (4) and subject (8).
          `pratique_core.records` gives each kind's meaning.
        payload: {type: string, format: binary}

  online:
    address: pratique/{ship}/node/{node}/online
    description: From a node, retained. Read by the gateway and the technician.
    parameters: *ofNode
    messages:
      hail:
        description: A node's drivers add plain values of their own. At most 1,024 bytes.
        payload:
          type: object
          required: [online, asleep, boot, uptime, time, next_report_s, backlog, lost, flash_full,
                     refused, silence, config, config_rejected]
          additionalProperties: {type: [boolean, number, string, "null"]}
          properties:
            online: {const: true}
            asleep: {type: boolean, description: "The node is leaving, and wants no answer."}
            boot: &count {type: integer, minimum: 0}
            uptime: *count
            time: {type: [integer, "null"], description: Null until the node has been told.}
            next_report_s: {type: integer, description: Until it expects to be heard again.}
            backlog: {type: integer, description: Records not yet acknowledged.}
            lost: {type: integer, description: Records of this boot that had no room anywhere.}
            flash_full: {type: boolean, description: The last write to flash failed.}
            refused: {type: integer, description: Messages of this boot that it could not use.}
            silence: {type: integer, description: "The last order that it has saved, or 0."}
            config: {type: integer, description: "The version of its settings, or 0."}
            config_rejected: {type: integer, description: "The last version given up, or 0."}
            battery_mv: {type: integer}
            trim_db: {type: integer, description: "The `signal_trim_db` in use, if any."}
            radio_fault: {type: string}
      will:
        description: The connection ended with no goodbye.
        payload:
          type: object
          required: [online]
          additionalProperties: false
          properties:
            online: {const: false}

  state:
    address: pratique/{ship}/node/{node}/state/{disease}
    description: From a node, retained. Read by the gateway and the medical role.
    parameters: &ofNodeAndDisease
      ship: *ship
      node: *node
      disease: &disease {description: The name of a disease that the ship watches.}
    messages:
      state:
        payload:
          type: object
          required: [probability, level, model, assignment, time]
          additionalProperties: false
          properties:
            probability: {type: number, minimum: 0, maximum: 1}
            level: {enum: [low, raised, high, very_high]}
            model: {type: string, description: "The model's name, or `compartment`."}
            assignment: *count
            time: *count
            occupancy: {type: number, description: From a bay sensor.}
            co2_ppm: {type: [integer, "null"], description: From a bay sensor.}
            air: {enum: [good, fair, poor, null], description: From a bay sensor.}

  ack:
    address: pratique/{ship}/node/{node}/ack
    description: To that node, once the batch is committed. Nothing else frees a record.
    parameters: *ofNode
    messages:
      ack:
        payload:
          type: object
          required: [installation, boot, first, count]
          additionalProperties: false
          properties:
            installation: {type: string, pattern: "^[0-9a-f]{16}$"}
            boot: *count
            first: *count
            count: {type: integer, minimum: 1, maximum: 64}

  time:
    address: pratique/{ship}/node/{node}/time
    description: To that node, in answer to the hail with this boot and uptime.
    parameters: *ofNode
    messages:
      time:
        payload:
          type: object
          required: [boot, uptime, time, day, day_ends, resend]
          additionalProperties: false
          properties:
            boot: *count
            uptime: *count
            time: *count
            day: *count
            day_ends: *count
            resend:
              type: integer
              description: Any number but 0 that is new to the node asks for all that it has kept.

  config:
    address: pratique/{ship}/node/{node}/config
    description: To that node, retained.
    parameters: *ofNode
    messages:
      config:
        payload:
          type: object
          required: [silence]
          additionalProperties: false
          properties:
            silence:
              type: [object, "null"]
              required: [order, since, until]
              additionalProperties: false
              properties: {order: *count, since: *count, until: *count}
            version: *count
            values:
              type: object
              description: All of the node's settings from the gateway.
              additionalProperties: {type: [boolean, integer, string]}

  belief:
    address: pratique/{ship}/node/{node}/belief/{disease}
    description: To that node, retained. A new assignment makes a badge forget its wearer.
    parameters: *ofNodeAndDisease
    messages:
      briefing:
        payload:
          type: object
          required: [disease, assignment, model, prevalence_ppm, measures, symptoms, tests, time]
          properties:
            disease: {type: string}
            assignment: *count
            model: {type: string, description: "The CRC-32 of the model to use, in hexadecimal; empty if none fits."}
            prevalence_ppm:
              type: integer
              minimum: 0
              maximum: 1000000
              description: The ship's, or with `cutoff` the one that gives this wearer's own hazard.
            cutoff:
              type: integer
              description: The day at whose start `surprise` holds. Only later evidence is applied.
            surprise:
              type: array
              items: {type: integer, minimum: 0, maximum: 16384}
              description: -256 log2 of the chance of each state of the model's `yesterday`.
            measures: {type: array, items: {type: string}}
            symptoms: {type: integer, description: A bit for each that bears on the disease.}
            vaccinated: {type: boolean}
            tests:
              type: array
              items:
                type: object
                required: [day, kind, positive]
                properties: {day: *count, kind: {type: string}, positive: {type: boolean}}
            time: *count
      unassigned:
        payload:
          type: object
          required: [assignment, time]
          additionalProperties: false
          properties: {assignment: {type: "null"}, time: *count}

  model:
    address: pratique/{ship}/node/{node}/model/{disease}
    description: To that node, retained. A badge subscribes only while it lacks the one named.
    parameters: *ofNodeAndDisease
    messages:
      model:
        contentType: application/octet-stream
        description: A circuit, as `pratique model compile` writes it.
        payload: {type: string, format: binary}

  scores:
    address: pratique/{ship}/checkpoint/{node}/scores
    description: From a checkpoint or an external matcher, never retained. At most 256 KB.
    parameters: *ofNode
    messages:
      question:
        payload:
          type: object
          required: [passage, phase]
          additionalProperties: false
          properties:
            passage: &passage
              {type: string, minLength: 1, maxLength: 64, description: Joins the two phases.}
            phase: &phase {enum: [1, 2], description: "1: walking up. 2: showing an ID."}
            approaching:
              type: array
              maxItems: 64
              items: &identifier
                {type: string, pattern: "^[0-9a-f]{16}$", description: Half a rolling identifier.}
            tap:
              type: object
              description: In phase 2, the badge on the pad, and its mean calibrated signal.
              required: [identifier, signal]
              properties: {identifier: *identifier, signal: {type: integer}}
            claimed: {type: string, description: "In phase 2, and in place of a tap, a person's id."}
            scores:
              type: object
              description: By person's id, in the matcher's own units. Null is no score.
              additionalProperties: {type: [number, "null"]}

  answer:
    address: pratique/{ship}/checkpoint/{node}/answer
    description: To that checkpoint. It names no person, no disease and no kind of order.
    parameters: *ofNode
    messages:
      answer:
        payload:
          type: object
          required: [passage, phase, answer, reason, probability, grade]
          additionalProperties: false
          properties:
            passage: *passage
            phase: *phase
            answer: {enum: [clear, refer, unknown], description: Never clear in phase 1.}
            reason: {type: string}
            probability: {type: number, minimum: 0, maximum: 1, description: Of being listed.}
            grade: {type: string, pattern: "^[A-F][1-6]$", description: The Admiralty code.}
            categories:
              type: object
              description: The chances of sheep, goat and wolf_lamb, from a matcher's scores.
              additionalProperties: {type: number}
            note: {type: string, description: "For the watch, about a likely goat, wolf or lamb."}

  crew:
    address: pratique/{ship}/crew/{disease}
    description: Retained, and dated afresh every minute. Read by the bridge and medical roles.
    parameters: {ship: *ship, disease: *disease}
    messages:
      figures:
        description: |
          What `pratique status --json` prints for the whole ship, less whatever is about fewer
          than five people. A figure that is unknown or withheld is null, and `reasons` says why.
        payload:
          type: object
          required: [date, disease, population, at_risk, new_cases, active_cases, total_cases, ipr,
                     attack_rate, cumulative_attack_rate, cfr, rt, warning_level, computed,
                     voyage, ashore, by_role, deaths, alerts, other_diseases]
          properties:
            date: {type: string, format: date}
            computed: {type: string, format: date-time}
            ipr: &rate {type: [number, "null"], minimum: 0}
            attack_rate: *rate
            cumulative_attack_rate: *rate
            voyage: {type: [string, "null"], description: Null before the first voyage.}
            deaths: &figure {type: [integer, "null"], minimum: 0}
            ashore:
              type: object
              description: Those who are ashore and still the ship's. `active_cases` above is aboard.
              required: [people, active_cases]
              properties: {people: *count, active_cases: *figure}
            by_role:
              type: array
              description: Those who have been ill on the voyage, as the reporting lines count them.
              items:
                type: object
                required: [group, population, ill, share]
                properties:
                  group: {enum: [crew, passengers, people aboard]}
                  population: *figure
                  ill: *count
                  share: *rate
            alerts: &crossed
              {type: array, items: {type: string}, description: The lines that are crossed.}
            other_diseases:
              type: array
              items:
                type: object
                required: [disease, title, warning_level, warning_reason, active_cases, alerts]
                properties: {active_cases: *figure, alerts: *crossed}

  alerts:
    address: pratique/{ship}/alerts
    description: No personal data. Read by the bridge and medical roles. A repeat has the same id.
    parameters: {ship: *ship}
    messages:
      alert:
        payload:
          type: object
          required: [id, kind, time, text]
          additionalProperties: false
          properties:
            id: {type: string}
            kind: {type: string, examples: [threshold, withdrawn, conflicting_records, node_over_limit]}
            time: {type: string, format: date-time}
            text: {type: string}
            withdraws:
              type: string
              description: With the kind `withdrawn`, the id of an alert that no longer stands.

  gatewayOnline:
    address: pratique/{ship}/gateway/online
    description: Retained, and the gateway's last will. Anyone may read it.
    parameters: {ship: *ship}
    messages:
      online:
        payload:
          type: object
          required: [online]
          additionalProperties: false
          properties:
            online: {type: boolean}

operations:
  receiveRecords: {action: receive, channel: {$ref: "#/channels/records"}}
  receiveHail: {action: receive, channel: {$ref: "#/channels/online"}}
  receiveState: {action: receive, channel: {$ref: "#/channels/state"}}
  acknowledge: {action: send, channel: {$ref: "#/channels/ack"}}
  tellTime: {action: send, channel: {$ref: "#/channels/time"}}
  configure: {action: send, channel: {$ref: "#/channels/config"}}
  brief: {action: send, channel: {$ref: "#/channels/belief"}}
  sendModel: {action: send, channel: {$ref: "#/channels/model"}}
  receiveScores: {action: receive, channel: {$ref: "#/channels/scores"}}
  answer: {action: send, channel: {$ref: "#/channels/answer"}}
  publishFigures: {action: send, channel: {$ref: "#/channels/crew"}}
  alert: {action: send, channel: {$ref: "#/channels/alerts"}}
  announce: {action: send, channel: {$ref: "#/channels/gatewayOnline"}}
