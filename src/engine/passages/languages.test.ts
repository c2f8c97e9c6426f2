import { describe, expect, test } from "vitest";
import { coded, STORES, testEngine, textsOf } from "../../../test/engines.ts";
import { recall } from "../../core/index.ts";

/** A question, the text that has its word in another form, and a text that shares only common words with it. */
const CASES = [
  ["de", "Wo ist die Bestellung?", "Alle Bestellungen liegen im Lager.", "Wo die Katze ist, ist auch der Hund."],
  ["es", "¿Cómo pido la devolucion?", "Las devoluciones son gratuitas.", "La tienda es como la casa de todos."],
  ["fr", "Où est le journal ?", "Les journaux arrivent à midi.", "Le chat est dans le jardin où il dort."],
  [
    "it",
    "Quando posso consegnare il modulo?",
    "I pacchi sono consegnati di sera.",
    "Il gatto dorme quando il sole è alto.",
  ],
  ["pt", "Onde está o meu cartão?", "Os cartões chegam em dois dias.", "O meu gato está onde o sol bate."],
  ["nl", "Waar is mijn factuur?", "De facturen staan in het portaal.", "Mijn kat is waar het warm is."],
  ["sv", "Var är min faktura?", "Alla fakturor finns på webben.", "Min katt är där det var varmt."],
  ["da", "Hvor er min regning?", "Alle regninger ligger på nettet.", "Min kat er der, hvor det er varmt."],
  ["no", "Hvor er regningen min?", "Alle regninger ligger på nettet.", "Katten min er der hvor det er varmt."],
  ["fi", "Missä on se talo?", "Hän asuu talossa.", "Kissa on siellä missä se oli."],
  ["hu", "Hol van az a ház?", "Egy házban lakik.", "Az a macska ott van."],
  ["ro", "Unde este factura mea?", "Facturile sunt în cont.", "Pisica mea este unde este cald."],
  ["ru", "Где же мой заказ?", "Все заказы уже на складе.", "Мой кот там же, где тепло."],
];

async function collectionOf(texts, options) {
  const documents = (await testEngine(options)).documents({ collection: "c" });
  for (const [n, text] of texts.entries()) await documents.add({ id: `${n}`, text });
  return documents;
}

test.each(CASES)("%s: another form of a word matches, and common words do not", async (_, query, wanted, other) => {
  expect(textsOf(await (await collectionOf([wanted, other])).search(query))).toEqual([wanted]);
  const messages = [wanted, other].map((content) => ({ role: "user", content }));
  expect(textsOf(recall({ messages }, { format: "openai-chat", query }))).toEqual([wanted]);
});

test("one word is read in the language of what is searched, or else in the one that is given", async () => {
  const sentence = "Die Rechnungen sind in der Ablage.";
  expect(textsOf(await (await collectionOf([sentence])).search("Rechnung"))).toEqual([sentence]);
  expect(await (await collectionOf(["Rechnungen"])).search("Rechnung")).toEqual([]);
  expect(await (await collectionOf(["Rechnungen"], { language: "de-AT" })).search("Rechnung")).toHaveLength(1);
});

test("a word that is common only in another language still counts", async () => {
  const english = await collectionOf(["The die was cast in the war.", "The cat is on the mat."], { language: "de" });
  expect(textsOf(await english.search("What is the war about?"))).toEqual(["The die was cast in the war."]);
  const french = await collectionOf(["Le thé est dans la cuisine.", "Le tapis vert est dans le salon."]);
  expect(await french.search("thé vert")).toHaveLength(2);
});

test("a language that search does not know is refused", async () => {
  for (const language of ["German", "", 7])
    await expect(testEngine({ language })).rejects.toMatchObject(coded("INVALID_OPTIONS"));
});

describe.each(Object.keys(STORES))("on %s", (kind) => {
  test("what another process adds or forgets is stemmed too, whatever language that one was given", async () => {
    const store = await STORES[kind]();
    const reader = (await testEngine({ store })).memory({ user: "u" });
    const writer = (await testEngine({ store, language: "es" })).memory({ user: "u" });
    const { id } = await writer.remember("Rechnungen per Post");
    expect(textsOf(await reader.search("Wo ist meine Rechnung?"))).toEqual(["Rechnungen per Post"]);
    await writer.remember("Reist mit Kindern");
    await writer.forget({ id });
    expect(textsOf(await reader.search("Wo sind das Kind und die Rechnung?"))).toEqual(["Reist mit Kindern"]);
  });
});
