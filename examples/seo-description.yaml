# Writes the missing search descriptions. The built-in model keeps close to the source; for livelier
# copy, point `auto` at a provider with `errand settings set auto PROVIDER/MODEL`.
#   errand enrich examples/shop-export.csv --agent examples/seo-description.yaml \
#     --where 'Status = active' --into 'description=SEO Description'
kind: brand
name: sample-outfitters
description: A sample outdoor shop.
voice: Plain, warm and practical.
forbidden_words: [ultimate, revolutionary]
---
kind: agent
name: seo-description
model: auto
brand: sample-outfitters
instructions: Write one sentence that describes the product for a search result. Use only the facts given.
inputs:
  Title: required
  Body (HTML): optional
examples:
  - input: {Title: Trail Mug, Body (HTML): <p>An insulated steel mug with a leakproof lid.</p>}
    output: {description: The Trail Mug is an insulated steel mug with a lid that won't leak.}
output:
  fields:
    description: {type: string, maxLength: 160}
