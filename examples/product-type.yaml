# Fills the blank Type of each product in a Shopify-style export. Variant rows have no title, so
# they are skipped.
#   errand enrich examples/shop-export.csv --agent examples/product-type.yaml --into type=Type
kind: agent
name: product-type
model: auto
instructions: Say what type of product this is, in one word from its title.
inputs:
  Title: required
examples:
  - {input: {Title: Trail Steel Mug}, output: {type: Mug}}
  - {input: {Title: Firefly Headlamp}, output: {type: Headlamp}}
  - {input: {Title: Alpine Fleece Gloves}, output: {type: Gloves}}
output:
  fields:
    type: {type: string, maxLength: 30}
