kind: subscription_group
name: news
medium: email
api_id: 11111111-2222-3333-4444-555555555555
---
kind: channel
name: box
type: sandbox
medium: in_app
---
kind: journey
name: welcome
api_id: aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee
state: live
entry: {type: api}
steps:
  - {id: greet, type: message, channel: box, body: "Hello {{${first_name}}}, {{ context.gift }}."}
