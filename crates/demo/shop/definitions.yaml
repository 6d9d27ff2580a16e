kind: brand
name: fernhollow
description: Fernhollow is a made-up shop that sells gear for walking and camping.
voice: Warm, plain and practical, like a friend who has tried it on the hill.
rules:
  - Say what a thing does before how it feels.
  - Never promise more than the product's details do.
forbidden_words: [ultimate, revolutionary, cheap]
---
kind: content_block
name: returns-policy
content: Anything can be sent back within 60 days, used or not, and we mend our own gear for free.
---
kind: agent
name: review-sentiment
description: Labels each review as positive or negative.
tags: [feedback]
instructions: Read the customer review. Say whether its sentiment is positive or negative.
inputs: {review: required}
output:
  fields:
    sentiment: {type: string, enum: [positive, negative]}
---
kind: agent
name: product-type
description: Names the type of each product, for the shop's menus.
tags: [catalog]
instructions: Say what type of product this is, in one word from its name.
inputs: {name: required}
examples:
  - {input: {name: Trail Steel Mug}, output: {type: Mug}}
  - {input: {name: Firefly Headlamp}, output: {type: Headlamp}}
  - {input: {name: Alpine Fleece Gloves}, output: {type: Gloves}}
  - {input: {name: Valley Three-Person Tent}, output: {type: Tent}}
output:
  fields:
    type: {type: string, maxLength: 30}
---
kind: agent
name: description-writer
description: Writes a product's sentence for search results.
tags: [catalog, copy]
brand: fernhollow
instructions: |
  Write one sentence that describes the product for a search result.
  Use only the details that you are given.
inputs: {name: required, details: optional}
examples:
  - input: {name: Harbour Wool Socks, details: "Merino blend, cushioned heel, machine washable"}
    output: {description: "Soft merino-blend socks with a cushioned heel, and easy to wash."}
output:
  fields:
    description: {type: string, maxLength: 160}
---
kind: agent
name: review-reply
description: Drafts a short answer to a review.
tags: [feedback, copy]
brand: fernhollow
instructions: |
  Answer this review of our {{ input.product | default: 'gear' }} in two sentences.
  If the customer is unhappy, say sorry and tell them this: {{content_blocks.${returns-policy}}}
inputs: {review: required, product: optional}
output:
  fields:
    reply: {type: string, maxLength: 300}
fallback:
  reply: "Thank you for telling us about the {{ input.product | default: 'gear' }}."
limits: {daily_runs: 1000}
---
kind: catalog
name: reviews
description: What customers wrote. Sample data.
fields:
  sentiment: {agent: review-sentiment, recalculate: true}
---
kind: catalog
name: faq
description: What customers often ask. Sample data.
---
kind: knowledge_source
name: help
description: The shop's answers about returns, delivery, orders, repairs, care and sizes.
catalog: faq
fields: [question, answer]
results: 3
---
kind: catalog
name: products
description: All that the shop sells. Sample data.
selections:
  bargains: {where: price < 20 and stock > 0, sort: price, limit: 3}
fields:
  type: {agent: product-type, recalculate: true}
