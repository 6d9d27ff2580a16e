//! Signatures, against values that other implementations computed.

use errand_channels::{
    twilio::{Account, Inbound, Twilio},
    webhook::SigningKey,
};

#[test]
fn twilios_signature_holds_only_for_the_address_and_the_form_that_were_signed() {
    let account = Account {
        base_url: "http://localhost",
        sid: "AC",
        auth_token: "test-token-123",
        from: "+1",
        is_whatsapp: false,
    };
    let twilio = Twilio::new(&account).unwrap();
    let url = "https://example.com/hooks/twilio?ws=1";
    let form = "To=%2B15005550006&From=%2B15005550001&MessageSid=SM123&Body=Hi+%26+caf%C3%A9&NumMedia=0";
    // By Twilio's Python SDK: without the port, and with it.
    for signature in ["AIZUKSGAaUxZ7ZpYSQtr/CmUiv4=", "jV6u5Idt+fGOIAfwqs/uAg1w8oM="] {
        let Some(Inbound::Message(message)) = twilio.read(url, signature, form.as_bytes()) else {
            panic!("{signature}")
        };
        assert_eq!([message.from, message.body], ["+15005550001", "Hi & café"]);
        assert_eq!(twilio.read(&url.replace("ws=1", "ws=2"), signature, form.as_bytes()), None);
        assert_eq!(twilio.read(url, signature, format!("{form}&Body=STOP").as_bytes()), None);
    }
    assert_eq!(twilio.read(url, "", form.as_bytes()), None);
}

#[test]
fn a_webhook_is_signed_as_standard_webhooks_says() {
    let key = SigningKey::parse("whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3").unwrap();
    assert_eq!(
        key.sign("msg_1", 1_700_000_000, r#"{"a":1}"#),
        "v1,WUgAXU8H0NQ1/7M+TtMwKma2b74a3/TCgekiM3YUdN8="
    );
}
