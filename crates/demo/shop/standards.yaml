kind: standard
name: before-launch
description: What every journey must pass before it goes live. It needs no model.
required: true
rulesets:
  - use: setup
  - use: structure
  - use: personalization
  - use: copy
    rules:
      - {check: forbidden_words, words: [guaranteed, act now]}
  - use: links
    rules:
      - {check: allowed_links, links: [fernhollow.example]}
---
kind: standard
name: house-voice
description: Advice on how the shop writes. The built-in model is too small to judge it well; choose a hosted one.
journeys: [winter-sale, spring-letter]
rulesets:
  - name: Voice
    scope: message_step
    rules:
      - {id: no-pressure, rule: The message does not pressure the reader to hurry., severity: warning}
---
kind: journey
name: winter-sale
description: A draft with faults left in it, to show what the standards find.
state: draft
entry: {type: schedule}
audience: groups contains newsletter
steps:
  - {id: loyal, type: decision, if: segment = regulars, then: early_access}
  - id: early_access
    type: message
    channel: email
    group: newsletter
    subject: THE ULTIMATE WINTER SALE
    body: |
      Hi {{ ${first_name} }},

      Act now: it all ends tonight. <a href="http://staging.fernhollow.example/sale">See the sale</a>
    next: end
  - id: reminder
    type: message
    channel: email
    group: newsletter
    subject: The sale ends soon
    body: Your code is {{ context.code }}.
