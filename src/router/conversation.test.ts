import { describe, expect, test } from "vitest";
import { has } from "../../test/needs.ts";
import { localEmbedder } from "../adapters/models/local.ts";
import { createRouter, loadRouter } from "./index.ts";
import { prohibitionsIn } from "./prohibitions.ts";

const SHOP = {
  refund: ["I want my money back", "Can I get a refund?", "Please refund my last payment", "Give me a refund for this"],
  cancel: ["Cancel my order", "I ordered this by mistake", "Stop the order", "Please cancel it"],
  delivery: ["Where is my parcel?", "When will my order arrive?", "Track my delivery", "My package is late"],
  card: ["My card is not working", "card was declined", "I can't pay with my card", "the card doesn't work"],
  unsubscribe: ["Stop sending me emails", "Unsubscribe me from the newsletter", "I don't want any more emails"],
  agent: ["Transfer me to an agent", "I want to talk to a human", "Connect me with a person"],
};

describe.each([["wording"], ...(has("model") ? [["meaning"]] : [])])("by %s", async (kind) => {
  const embedder = kind === "meaning" ? await localEmbedder() : undefined;
  const decisions = [];
  const learnt = await createRouter({ intents: SHOP, embedder });
  const router = await loadRouter(learnt.save(), { embedder, onDecision: (decision) => decisions.push(decision) });

  test.each([
    "Do not cancel my order",
    "DON’T CANCEL MY ORDER!!!",
    "hi there dont cancel my order",
    "it came after all so never cancel it",
    "I don't want my order cancelled",
    "I don't want the shop to cancel my order",
    "I'm not asking for a refund",
    "No refund, please",
    "There's no need to cancel my order",
    "My order should not be cancelled",
    "Can you please not transfer me to an agent?",
    "I'd rather you didn't refund me",
    "I didn't mean to cancel my order",
    "Don't cancel my order or refund me",
  ])("%j is forbidding, and no match", async (text) => {
    expect(await router.route(text)).toEqual({ kind: "none" });
    expect(decisions.at(-1).reason).toBe("forbidden");
  });

  test.each([
    ["Don't cancel my order, just tell me when it will arrive", "delivery"],
    ["Don't refund me, cancel the order", "cancel"],
    ["I don't want it, give me a refund", "refund"],
    ["don't want it anymore cancel my order", "cancel"],
    ["i don't need the blue lamp please cancel my order", "cancel"],
    ["my card is not working", "card"],
    ["my package never arrived", "delivery"],
    ["I haven't got my refund", "refund"],
    ["I don't know how to cancel my order", "cancel"],
    ["Don't forget to cancel my order", "cancel"],
    ["Why don't you just refund me", "refund"],
    ["If you don't refund me I will sue", "refund"],
    ["I don't need this order anymore", "cancel"],
    ["Don't send me emails", "unsubscribe"],
  ])("%j still asks for %s", async (text, intent) => {
    expect(await router.route(text)).toMatchObject({ kind: "match", intent });
  });

  test.each(["Yes, please.", "It's order 4471", "the blue one", "How long will that take?", "anna@example.com"])(
    "%j stays with the current intent",
    async (text) => {
      expect(await router.route(text, { current: "refund" })).toMatchObject({ kind: "match", intent: "refund" });
      expect(decisions.at(-1).reason).toBe("follow-up");
    },
  );

  test.each([
    ["Actually, where is my parcel?", "delivery"],
    ["cancel it", "cancel"],
    ["My card is not working", "card"],
    ["Who painted the Mona Lisa?", undefined],
    ["Is it going to rain tomorrow?", undefined],
    ["I don't want a refund", undefined],
    [" ", undefined],
  ])("%j leaves the current intent for %s", async (text, intent) => {
    expect((await router.route(text, { current: "refund" })).intent).toBe(intent);
  });
});

test("an intent whose own examples forbid its action keeps such messages", async () => {
  const starting = ["phone", "watch", "car", "laptop", "tablet", "speaker"].map((device) => `sync my ${device}`);
  const routeWith = async (sync) => (await createRouter({ intents: { ...SHOP, sync } })).route("please don't sync");
  expect(await routeWith(starting)).toEqual({ kind: "none" });
  expect(await routeWith([...starting, "stop syncing", "do not sync"])).toMatchObject({ intent: "sync" });
});

test.each([
  {
    cancel: ["Bitte meine Bestellung stornieren", "Ich möchte die Bestellung stornieren", "Storniere den Auftrag"],
    card: ["Meine Karte funktioniert nicht", "Die Karte wurde abgelehnt", "Ich kann nicht mit Karte zahlen"],
    forbidding: ["Bitte die Bestellung nicht stornieren", "Stornieren Sie meine Bestellung nicht", "Nicht stornieren!"],
    asking: ["Ich kann die Bestellung nicht stornieren", "Meine Karte geht nicht"],
  },
  {
    cancel: ["Cancela mi pedido", "Quiero cancelar el pedido", "Anular la compra"],
    card: ["Mi tarjeta no funciona", "La tarjeta fue rechazada", "No puedo pagar con tarjeta"],
    forbidding: ["No canceles mi pedido", "Por favor, no cancele el pedido", "No quiero cancelar"],
    asking: ["No puedo cancelar mi pedido", "no funciona mi tarjeta"],
  },
  {
    cancel: ["Annulez ma commande", "Je veux annuler la commande", "Annuler mon achat"],
    card: ["Ma carte ne fonctionne pas", "La carte est refusée", "Je ne peux pas payer par carte"],
    forbidding: ["N'annulez pas ma commande", "Je ne veux pas annuler", "Ne pas annuler la commande"],
    asking: ["Je n'arrive pas à annuler ma commande", "Ma carte ne marche pas"],
  },
  {
    cancel: ["Annulla il mio ordine", "Voglio annullare l'ordine", "Vorrei annullare un acquisto"],
    card: ["La mia carta non funziona", "La carta è stata rifiutata", "Non posso pagare con la carta"],
    forbidding: ["Non annullare il mio ordine", "Non voglio annullare l'ordine"],
    asking: ["Non riesco ad annullare il mio ordine", "Non funziona la carta"],
  },
  {
    cancel: ["Cancele o meu pedido", "Quero cancelar o pedido", "Preciso cancelar uma compra"],
    card: ["O meu cartão não funciona", "O cartão foi recusado", "Não consigo pagar com o cartão"],
    forbidding: ["Não cancele o meu pedido", "Não quero cancelar o pedido"],
    asking: ["Não consigo cancelar o meu pedido", "Não funciona o cartão"],
  },
  {
    cancel: ["Annuleer mijn bestelling", "Ik wil de bestelling annuleren", "Graag mijn aankoop annuleren"],
    card: ["Mijn kaart werkt niet", "De kaart is geweigerd", "Ik kan niet met mijn kaart betalen"],
    forbidding: ["Annuleer mijn bestelling niet", "Ik wil de bestelling niet annuleren"],
    asking: ["Ik kan mijn bestelling niet annuleren", "De kaart doet het niet"],
  },
])("prohibitions are heard in the language of $cancel.0", async ({ forbidding, asking, ...intents }) => {
  const router = await createRouter({ intents });
  const intentsOf = (texts) => Promise.all(texts.map(async (text) => (await router.route(text)).intent));
  expect(await intentsOf(forbidding)).toEqual(forbidding.map(() => undefined));
  expect(await intentsOf(asking)).toEqual(["cancel", "card"]);
});

test("a word that can also end something starts no clause unless an object follows it", () => {
  expect(prohibitionsIn("I don't want my parcel close to the door", ["en"]).actions).toEqual([
    "my parcel close to the door",
  ]);
});
