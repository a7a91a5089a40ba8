import { h } from "../common/dom.js";
import { brand } from "../common/masthead.js";
import { remark } from "../common/widgets.js";
import { keepToken } from "./api.js";
import { card, failureOf, field, form, submitButton } from "./parts.js";

/**
 * @param {() => Promise<void>} enter Fails if the token that was kept is no good.
 * @param {unknown} reason Why an earlier token stopped working, if one did.
 */
export function signInView(enter, reason) {
  const token = h("input", {
    type: "password",
    name: "token",
    required: true,
    autocomplete: "current-password",
    placeholder: "tg_…",
  });
  const submit = () => {
    keepToken(token.value.trim());
    return enter();
  };
  return h(
    "main",
    { class: "sign-in" },
    card(
      brand(),
      h("h1", {}, "Sign in"),
      Boolean(reason) && failureOf(reason),
      form(submit, field("Token", token), submitButton("Sign in")),
      remark(
        "The operator makes one with ",
        h("code", {}, "tidegate token create NAME --role reviewer"),
        ". It is kept in this tab only.",
      ),
    ),
  );
}
