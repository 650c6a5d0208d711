"""Who is at the page, and what they may do. Asked afresh on every run of a page and inside every action."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, get_args

import streamlit as st

from relief import rules
from relief.errors import ReliefError
from relief.store.journal import local_user
from relief.ui.server.auth import HOW_TO_GET_IN, policy

Role = Literal["viewer", "validator", "owner"]


@dataclass
class User:
    name: str
    roles: set[str]
    signed_in: bool


def roles_for(claims: Mapping[str, Any], access: rules.Access) -> set[str]:
    """Everyone listed is also a viewer. An e-mail address that the provider marks as unverified matches nothing."""
    verified = str(claims.get("email_verified", True)).lower() != "false"
    email = str(claims.get("email") or "").casefold() if verified else ""
    groups = claims.get(access.groups_claim) or []
    groups = {groups} if isinstance(groups, str) else set(groups)
    roles = {
        role
        for role in get_args(Role)
        if groups & set(getattr(access, role).groups)
        or (email and email in {listed.strip().casefold() for listed in getattr(access, role).emails})
    }
    return roles | {"viewer"} if roles else set()


def current_user() -> User | None:
    if not policy.sign_in:
        return (
            User(local_user(), set(get_args(Role)), signed_in=False) if policy.has_token(st.context.cookies) else None
        )
    claims: dict[str, Any] = st.user.to_dict()
    # Streamlit's cookie lasts 30 days, whatever the provider said.
    if not claims.get("is_logged_in") or claims.get("exp", 0) <= time.time():
        return None
    roles = roles_for(claims, rules.load(rules.Access))
    policy.allow_downloads(st.context.cookies, claims["exp"] if roles else 0)
    return User(claims.get("email") or claims["sub"], roles, signed_in=True)


def require(role: Role) -> User:
    user = current_user()
    if not user or role not in user.roles:
        raise ReliefError(f"Only someone with the {role} role may do this.")
    return user


def admit() -> User:
    """The user, or else a page that says how to get in and nothing more."""
    user = current_user()
    if not user or not user.roles:
        _turn_away(user)
    return user


def _turn_away(user: User | None) -> NoReturn:
    st.title("Relief")
    if user:
        st.text(f"{user.name} has no access. Ask the owner to list you in rules/access.yaml.")
        st.button("Sign out", on_click=st.logout)
    elif policy.sign_in:
        st.text("Sign in to continue.")
        st.button("Sign in", on_click=st.login, type="primary")
    else:
        st.text(HOW_TO_GET_IN)
    st.stop()
